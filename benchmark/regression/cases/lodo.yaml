title: The methods for domain generalization, and those on a frozen encoder
extends: in-domain.yaml
protocol: lodo
settings: {target: Printed, clients: 5, encoder: untrained-clip, test_samples: 400, batch_size: 16}

families:
  frozen:
    title: On a frozen encoder
    takes: [frozen-encoder]
    settings: &brief {rounds: 3, local_epochs: 1, train_samples: 32, test_samples: 100, optimizer: adam, lr: 0.003}
    budgets: &calm {smoke: {lr_factor: 1}}  # without ReLUs and BatchNorm, errors do not grow
  text:
    title: On both towers
    takes: [text-tower]
    settings: *brief
    budgets: *calm
  vit:
    title: A vision transformer is trained
    takes: [vit]
    settings: {<<: *brief, backbone: untrained-clip, batch_size: 8, lr: 0.0001}
    budgets: *calm
  lora:
    title: LoRA's factors are trained
    takes: [lora]
    settings: {<<: *brief, backbone: untrained-clip, lora: 4, batch_size: 8}
    budgets: *calm
  pooled:
    title: Centralized
    takes: [centralized]
    settings: {batch_size: 8, local_steps: 8}

rows:
  - method: erm
  - method: swad
  - {method: hcvp, hyperparameters: {prompt_encoder: untrained-clip}}
  - method: doprompt
  - method: fedsr
  - method: fedadg
  - {method: ccst, settings: {local_epochs: 1}}
  - method: elcfs
  - method: ga
