title: Fed-DIP on cached features, without its distillation and without its private adapter. The paper has no such table
extends: fed-dip-features
columns: [{label: PACS}]
notes:
  - CAPE is off in every row. Without MIDD the server trains no branch, and A_di stands in for A_ds on the held-out domain.

rows:
  - method: zero-shot
  - {method: fed-dip-cached, label: The shared adapter alone, hyperparameters: {cape: false, midd: false, specific: false}}
  - {method: fed-dip-cached, label: Fed-DIP without CAPE or MIDD, hyperparameters: {cape: false, midd: false}}
  - {method: fed-dip-cached, label: Fed-DIP without CAPE, hyperparameters: {cape: false}}
