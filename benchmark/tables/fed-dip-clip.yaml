title: Fed-DIP and its baselines on OpenAI's ViT-B/32, which a CPU can afford. The paper has no such table
extends: fed-dip-1
columns: [{label: PACS, settings: {target: sketch}}]
settings: {encoder: clip}
measures: [accuracy, validation, domain-distance]
by_domain: false
notes:
  - Sketch is held out, since published zero-shot figures leave room to gain on no other domain of PACS.
  - Each row has its source's optimiser and rate.

families:
  text:
    budgets:
      cpu:
        rounds: 5
        train_samples: 64
        test_samples: 400
        settings: {batch_size: 8, lr_schedule: null, eval_every: 5, validation_samples: 100, public_samples: 32}

# The reduced budgets' one rate was chosen on tiny-clip, and is too high for CLIP's image tower.
rows:
  - method: zero-shot
  - {method: fedclip, fixed: {optimizer: adam, lr: 0.00005}}
  - {method: promptfl, fixed: {optimizer: sgd, lr: 0.001}}
  - {method: diprompt, fixed: {optimizer: adam, lr: 0.0005}}
  - {method: fedapt, fixed: {optimizer: sgd, lr: 0.01}}
  - {method: fedpr, fixed: {optimizer: adam, lr: 0.1}}
  - {method: fedmaple, fixed: {optimizer: sgd, lr: 0.0035}}
  - {method: plan, fixed: {optimizer: sgd, lr: 0.0015}}
  - {method: fed-dip, fixed: {optimizer: adamw, lr: 0.0005}}
