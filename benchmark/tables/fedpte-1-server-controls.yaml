title: Controls for Table 1, on the server's step in FedOPT and FedDyn. The paper has no such table
extends: fedpte-1
notes:
  - At α = 0, FedDyn's clients train as FedAvg's do. Its server still adds the sum of their past updates to their mean.

rows:
  - method: fedavg
  - method: fedopt
  - {method: fedopt, label: "FedOPT, no server momentum", hyperparameters: {beta1: 0}}
  - method: feddyn
  - {method: feddyn, label: "FedDyn, α = 0", hyperparameters: {alpha: 0}}
