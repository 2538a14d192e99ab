title: LoRA under domain shift. Accuracy on PACS, one client per domain
dataset: pacs
protocol: in-domain
seeds: 3
measures: [accuracy, worst, upload]
by_domain: false
notes:
  - FedSA-LoRA scores each domain with its own client's model, and the other rows with one global model.

settings:
  backbone: &vit deit_tiny_patch16_224.fb_in1k
  lora: 8
  shots: 16
  rounds: 50
  local_epochs: 1
  batch_size: 16
  optimizer: adamw
  lr: 0.001
  weight_decay: 0.01

tuned: lora
budgets:
  cpu:
    rounds: 8
    encoder_size: 128  # at 96 pixels its features are poor
    train_samples: null
    test_samples: 400
    eval_every: 8
    search: {rounds: 4, test_samples: 1, validation_samples: 100}

rows:
  - {method: linear-probe, settings: {encoder: *vit, lora: null}}
  - {method: fedavg, label: FedAvg with LoRA}
  - method: ffa-lora
  - method: fedex-lora
  - method: fedsa-lora

against: FedAvg with LoRA
