title: Where SCAFFOLD's correction enters Adam in FedHyMoe. The paper has no such table
extends: fedhymoe-1
columns: [{label: PACS}]
measures: [validation, accuracy]
by_domain: false
notes:
  - Validation is on the sources, without the held-out domain. The default was chosen by it.
against: fedhymoe-avg

rows:
  - method: fedhymoe-avg
  - {method: fedhymoe-scaffold, label: "FedHyMoe (Scaffold), correcting the step"}
  - {method: fedhymoe-scaffold, label: "FedHyMoe (Scaffold), correcting the gradient", hyperparameters: {corrects: gradient}}
