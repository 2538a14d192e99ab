title: Fed-DIP and its baselines on OpenAI's ViT-B/32, which a CPU can afford. The paper has no such table
extends: fed-dip-1
columns: [{label: PACS, settings: {target: sketch}}]
settings: {encoder: clip}
notes:
  - Sketch is held out, since published zero-shot figures leave room to gain on no other domain of PACS.

families:
  text:
    budgets:
      cpu:
        rounds: 3
        train_samples: 32
        test_samples: 400
        settings: {batch_size: 16, eval_every: 3, validation_share: 0.01, public_samples: 32}

rows:
  - method: zero-shot
  - method: fedclip
  - method: promptfl
  - method: diprompt
  - method: fedapt
  - method: fedpr
  - method: fedmaple
  - method: plan
  - method: fed-dip
