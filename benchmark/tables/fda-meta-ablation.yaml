title: What each part of FDA-Meta adds to pFedFDA. The paper has no such table
extends: fda-meta-3b

columns:
  - {label: CIFAR10 Dir(0.5), settings: {alpha: 0.5}}

rows:
  - method: pfedfda
  - method: fda-meta
    label: FDA-Meta without projection or MAML
    hyperparameters: {projection: "off", maml: "off"}
  - {method: fda-meta, label: FDA-Meta without MAML, hyperparameters: {maml: "off"}}
  - {method: fda-meta, label: FDA-Meta without projection, hyperparameters: {projection: "off"}}
  - method: fda-meta
  - {method: fda-meta, label: "FDA-Meta, first-order MAML", hyperparameters: {maml: first-order}}
  - {method: fda-meta, label: "FDA-Meta, eigenvectors", hyperparameters: {projection: eigenvectors}}
  - {method: fda-meta, label: "FDA-Meta, global statistics only", hyperparameters: {beta: 0}}
  - {method: fda-meta, label: "FDA-Meta, local statistics only", hyperparameters: {beta: 1}}
  - {method: fda-meta, label: "FDA-Meta, linear head", hyperparameters: {classifier: linear}}
