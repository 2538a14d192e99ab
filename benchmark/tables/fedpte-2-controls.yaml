title: Controls for FedAvg's gap to FedPTE in Table 2. The paper has no such table
extends: fedpte-2
notes:
  - >-
    The tuned rate is the one that FedAvg's search chose on Digit at the cpu budget, where it decayed along a cosine.

rows:
  - method: fedavg
  - {method: fedavg, label: "FedAvg, at its tuned rate", fixed: {lr: 0.1, lr_schedule: cosine}}
  - {method: fedpte, label: "FedPTE, λ = 0", hyperparameters: {lam: 0}}
  - method: fedpte

comparisons:
  - [FedPTE, "FedAvg, at its tuned rate"]
