title: Domain shift. Accuracy on Digit, one client per domain
extends: fedpte-1
tuned: domain-shift

families:
  global: {title: One global model}
  personal: {title: Each client has a model of its own}
  references: {title: "Not federated: the data is pooled"}

rows:
  - {method: fedavg, family: global}
  - {method: fedopt, family: global}
  - {method: feddyn, family: global}
  - {method: moon, family: global}
  - {method: fedproto, family: global, hyperparameters: {average_weights: true}}
  - {method: fpl, family: global}
  - {method: fedplvm, family: global}
  - {method: fedheal, family: global}
  - {method: fedpte, family: global}
  - {method: fedfa, family: global}
  - {method: f2dc, family: global}
  - {method: feddap, family: global}
  - {method: mpft, family: global}
  - method: fedpte
    family: global
    settings: {backbone: encoder, lr: 0.001}
    budgets: {cpu: {lr_factor: 100}}
  - {method: local, family: personal}
  - {method: fedbn, family: personal}
  - {method: fedpall, family: personal}
  - {method: fedrdn, family: personal}
  - {method: fdse, family: personal}
  - {method: fedtgp, family: personal}
  - method: pooled
