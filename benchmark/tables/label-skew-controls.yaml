title: Controls for the five rows that trail FedAvg under label skew
extends: label-skew
measures: [accuracy]
columns: [{label: α = 0.1}, {label: IID, settings: {partition: iid}}]
notes:
  - Each plain mean is FedAvg with equal shares for all clients, at the rate of the next row.
  - Both columns have the values that were tuned at α = 0.1.

# GA without a step keeps its equal shares.
rows:
  - method: fedavg
  - {method: ga, label: "Plain mean, rate 0.27, no momentum", hyperparameters: &plain {ga_step: 0}, fixed: {lr: 0.27, momentum: 0}}
  - method: scaffold
  - {method: ga, label: "Plain mean, rate 0.09", hyperparameters: *plain, fixed: {lr: 0.09}}
  - method: ga
  - method: fedsr
  - {method: ga, label: "Plain mean, rate 0.156", hyperparameters: *plain, fixed: {lr: 0.156}}
  - method: trimmed-mean
  - method: median
