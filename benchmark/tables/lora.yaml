title: LoRA under domain shift. Accuracy on PACS, one client per domain
dataset: pacs
protocol: in-domain
seeds: 3
measures: [accuracy, upload]

settings:
  backbone: &vit vit_tiny_patch16_224.augreg_in21k_ft_in1k
  lora: 8
  shots: 16
  rounds: 50
  local_epochs: 1
  batch_size: 16
  optimizer: adamw
  lr: 0.001
  weight_decay: 0.01

budgets:
  cpu:
    encoder_size: 96
    train_samples: null
    test_samples: 400
    eval_every: 5
    search: {rounds: 5, test_samples: 1, validation_samples: 100}

rows:
  - {method: linear-probe, settings: {encoder: *vit, lora: null}}
  - {method: fedavg, label: FedAvg with LoRA}
  - method: ffa-lora
  - method: fedex-lora
  - method: fedsa-lora

against: FedAvg with LoRA
