title: Fed-DIP on cached features with Sketch held out, with and without its contrastive loss. The paper has no such table
extends: fed-dip-sketch
notes:
  - Every row of Fed-DIP has 8 rounds of one epoch at its paper's rate, as in fed-dip-sketch.
method_settings:
  fed-dip-cached: {rounds: 8, local_epochs: 1, optimizer: adamw, lr: 0.0005, weight_decay: 0.01, eval_every: 8}

rows:
  - method: zero-shot
  - {method: fed-dip-cached, label: "Fed-DIP on cached features, without Eq 16", hyperparameters: {contrastive_weight: 0}}
  - method: fed-dip-cached
