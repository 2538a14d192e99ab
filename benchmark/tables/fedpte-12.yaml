title: "FedPTE, Table 12. Noise on the prototypes, by scale"
extends: fedpte-1
source: Bayesian Evidence-Driven Prototype Evolution for Federated Domain Adaptation
reported: fedpte-12
notes: ["The noise follows the product of perturbation and scale, so Tables 11 and 12 share their runs at equal values. Weights go up without noise: the run has no privacy guarantee."]

rows:
  - {method: fedpte, label: Scale 0.1, reported: "0.1", hyperparameters: {noise: 0.1}}
  - {method: fedpte, label: Scale 1.0, reported: "1.0", hyperparameters: {noise: 1.0}}
  - {method: fedpte, label: Scale 5.0, reported: "5.0", hyperparameters: {noise: 5.0}}
  - {method: fedpte, label: Scale 10.0, reported: "10.0", hyperparameters: {noise: 10.0}}
