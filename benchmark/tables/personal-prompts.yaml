title: Personal prompts. Accuracy on Office-Caltech-10, one client per domain
dataset: office-caltech
protocol: in-domain
seeds: 3

# The defaults of FedOTP's code, whose optimiser and rate FedPGP's and PromptFL's share.
settings:
  encoder: clip
  shots: 16
  rounds: 10
  local_epochs: 1
  batch_size: 32
  lr: 0.001
  momentum: 0.9
  weight_decay: 0.0005
  eval_every: 5
notes:
  - The encoder is OpenAI's ViT-B/32, where the authors use ViT-B/16, and images are not augmented.

rows:
  - method: zero-shot
  - method: promptfl
  - method: fedotp
  - method: fedpgp

against: zero-shot
