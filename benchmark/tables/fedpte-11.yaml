title: "FedPTE, Table 11. Noise on the prototypes, by perturbation"
extends: fedpte-1
source: Bayesian Evidence-Driven Prototype Evolution for Federated Domain Adaptation
reported: fedpte-11
notes: ["The noise follows the product of perturbation and scale, so Tables 11 and 12 share their runs at equal values. Weights go up without noise: the run has no privacy guarantee."]

rows:
  - {method: fedpte, label: Perturbation 0.1, reported: "0.1", hyperparameters: {noise: 0.1}}
  - {method: fedpte, label: Perturbation 1.0, reported: "1.0", hyperparameters: {noise: 1.0}}
  - {method: fedpte, label: Perturbation 5.0, reported: "5.0", hyperparameters: {noise: 5.0}}
  - {method: fedpte, label: Perturbation 50.0, reported: "50.0", hyperparameters: {noise: 50.0}}
