title: Controls for the rows of Table 7 that trail FedAvg. The paper has no such table
extends: fedpte-7
columns: [{label: Fed-Polyp, by_domain: true}]

rows:
  - method: fedavg
  - method: moon
  - {method: moon, label: "MOON, μ = 0.1", hyperparameters: {mu: 0.1}}
  - method: fedpte
  - {method: fedpte, label: "FedPTE, λ = 0.1", hyperparameters: {lam: 0.1}}
