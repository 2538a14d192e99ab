title: What each part of FDA-Meta adds to pFedFDA. The paper has no such table
extends: fda-meta-3b

columns:
  - {label: CIFAR10 Dir(0.5), settings: {alpha: 0.5}}

rows:
  - method: pfedfda
  - method: fda-meta
    label: Linear head
    hyperparameters: {classifier: linear, projection: "off", maml: "off"}
  - method: fda-meta
    label: Gaussian head, global statistics
    hyperparameters: {beta: 0, projection: "off", maml: "off"}
  - method: fda-meta
    label: Gaussian head, local statistics
    hyperparameters: {beta: 1, projection: "off", maml: "off"}
  - method: fda-meta
    label: Gaussian head, both
    hyperparameters: {projection: "off", maml: "off"}
  - {method: fda-meta, label: "Both, and the projection", hyperparameters: {maml: "off"}}
  - {method: fda-meta, label: "Both, and MAML", hyperparameters: {projection: "off"}}
  - {method: fda-meta, label: "Both, the projection and MAML (FDA-Meta)"}
