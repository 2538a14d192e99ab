title: The prompt methods on OpenAI's ViT-B/32, at the one rate that was chosen on tiny-clip. The paper has no such table
extends: fed-dip-clip
notes: []

rows:
  - method: zero-shot
  - method: fedclip
  - method: promptfl
  - method: diprompt
  - method: fedapt
  - method: fedpr
  - {method: fedpr, label: "FedPR, its 20 prompts untrained", fixed: {rounds: 1, lr: 1.0e-12}}
  - method: fedmaple
  - method: plan
  - method: fed-dip
