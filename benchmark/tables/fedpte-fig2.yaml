title: "FedPTE, Figure 2. Label skew on top of domain shift, on Digit"
extends: fedpte-1
figure: bars

columns:
  - {label: α = 0.01, by_domain: true, settings: {alpha: 0.01}}
  - {label: α = 0.1, by_domain: true, settings: {alpha: 0.1}}
  - {label: α = 1.0, by_domain: true, settings: {alpha: 1.0}}

rows:
  - method: fedavg
  - method: fedopt
  - method: feddyn
  - method: moon
  - method: fedproto
    hyperparameters: {average_weights: true}
  - method: fpl
  - method: fedplvm
  - method: fedheal
  - method: fedpte
