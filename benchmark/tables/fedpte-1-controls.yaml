title: Controls for the rows of Table 1 that trail FedAvg. The paper has no such table
extends: fedpte-1

rows:
  - method: fedavg
  - method: fedpte
  - {method: fedpte, label: "FedPTE, λ = 1", hyperparameters: {lam: 1}}
  - {method: fedpte, label: "FedPTE, a tenth of the rate", settings: {lr: 0.001}}
  - {method: fedavg, label: "FedAvg, a tenth of the rate", settings: {lr: 0.001}}
  - method: fedplvm
  - {method: fedplvm, label: "FedPLVM, λ = 1", hyperparameters: {lam: 1}}
  - method: moon
  - {method: moon, label: "MOON, μ = 1", hyperparameters: {mu: 1}}
  - method: fedpall
  - {method: fedpall, label: "FedPall, a tenth of the rate", settings: {lr: 0.001}}
  - {method: fedpall, settings: {backbone: resnet10}}
  - method: local
