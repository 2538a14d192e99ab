title: The whole of Fed-DIP on ViT-B/16 with Sketch held out, on a short schedule. The paper has no such table
extends: fed-dip-1
columns: [{label: PACS, settings: {target: sketch}}]
measures: [accuracy, validation, domain-distance]
by_domain: false
notes:
  - Every row has 8 rounds of one epoch, with its source's optimiser and rate. Fed-DIP's paper has 100 rounds of five.
  - Sketch is held out, since published zero-shot figures leave room to gain on no other domain of PACS.

rows:
  - method: zero-shot
  - {method: fedclip, settings: &short {rounds: 8, local_epochs: 1, eval_every: 8}}
  - {method: plan, settings: *short}
  - {method: fed-dip, label: Fed-DIP without MIDD, settings: *short, hyperparameters: {midd: false}}
  - {method: fed-dip, label: Fed-DIP without CAPE, settings: *short, hyperparameters: {cape: false}}
  - {method: fed-dip, settings: *short}

against: zero-shot
