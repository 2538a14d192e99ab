title: "FedPTE, Table 3. Ablation on Digit"
extends: fedpte-1
source: Bayesian Evidence-Driven Prototype Evolution for Federated Domain Adaptation
reported: fedpte-3
by_domain: false
notes: ["Each row adds to the one above. Without L_contra, the loss is FedProto's, to the nearest centre of the class, at FedProto's weight of 1."]

rows:
  - {method: fedpte, label: none, hyperparameters: {contrast: false, lam: 1, split: false, merge: false}}
  - {method: fedpte, label: +R_split, hyperparameters: {contrast: false, lam: 1, beta_split: 0, merge: false}}
  - {method: fedpte, label: +P_split, hyperparameters: {contrast: false, lam: 1, merge: false}}
  - {method: fedpte, label: +R_merge, hyperparameters: {contrast: false, lam: 1, beta_merge: 0}}
  - {method: fedpte, label: +P_merge, hyperparameters: {contrast: false, lam: 1}}
  - {method: fedpte, label: +L_contra}
