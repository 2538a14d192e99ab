title: "FedPTE, Table 8. The prior's κ₀ and ν₀, on Digit"
extends: fedpte-1
source: Bayesian Evidence-Driven Prototype Evolution for Federated Domain Adaptation
reported: fedpte-8

rows:
  - {method: fedpte, label: κ₀ = 0.01, reported: kappa0=0.01, hyperparameters: {kappa0: 0.01}}
  - {method: fedpte, label: κ₀ = 0.05, reported: kappa0=0.05, hyperparameters: {kappa0: 0.05}}
  - {method: fedpte, label: κ₀ = 0.1, reported: kappa0=0.1, hyperparameters: {kappa0: 0.1}}
  - {method: fedpte, label: κ₀ = 0.5, reported: kappa0=0.5, hyperparameters: {kappa0: 0.5}}
  - {method: fedpte, label: κ₀ = 1.0, reported: kappa0=1.0, hyperparameters: {kappa0: 1.0}}
  - {method: fedpte, label: ν₀ = d + 2, reported: nu0=d+2, hyperparameters: {nu0_excess: 2}}
  - {method: fedpte, label: ν₀ = d + 5, reported: nu0=d+5, hyperparameters: {nu0_excess: 5}}
  - {method: fedpte, label: ν₀ = d + 10, reported: nu0=d+10, hyperparameters: {nu0_excess: 10}}
  - {method: fedpte, label: ν₀ = d + 20, reported: nu0=d+20, hyperparameters: {nu0_excess: 20}}
