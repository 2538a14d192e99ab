title: Table 1 in 32 bits and in bf16. The paper has no such table
extends: fedpte-1

rows:
  - method: fedavg
  - {method: fedavg, label: FedAvg in bf16, settings: &half {precision: bf16-mixed}}
  - method: fedpte
  - {method: fedpte, label: FedPTE in bf16, settings: *half}

comparisons:
  - [FedAvg in bf16, FedAvg]
  - [FedPTE in bf16, FedPTE]
