title: Fed-DIP, Table 1. Leave one domain out
source: "Fed-DIP: Federated Domain Generalization by Synergizing Implicit Disentanglement and Context-Aware Prompting"
reported: fed-dip-1
dataset: pacs
protocol: lodo
seeds: 3
columns:
  - {label: PACS}
  - {label: VLCS, dataset: vlcs}
  - {label: Office-Home, dataset: office-home}

# The paper gives its own method's settings only. Each baseline has its source's, and these are GA's.
settings:
  backbone: resnet50.tv_in1k
  encoder: clip-b16
  validation_share: 0.2
  rounds: 40
  local_epochs: 5
  batch_size: 16
  lr: 0.001
  momentum: 0.9
  weight_decay: 0.0005

method_settings:
  fedsr: {rounds: 1000, local_epochs: 1, local_steps: 5, batch_size: 64, lr: 0.01, lr_schedule: null, eval_every: 20}
  fedadg: {rounds: 30, local_epochs: 10, batch_size: 10, weight_decay: 0.00001}
  ccst: {rounds: 500, local_epochs: 1, batch_size: 64, momentum: 0, weight_decay: 0, lr_schedule: null, eval_every: 10}
  fedclip: {rounds: 200, optimizer: adam, lr: 0.00005, weight_decay: 0.2}
  promptfl: {rounds: 10, local_epochs: 5, lr_schedule: cosine}
  diprompt: {rounds: 100, batch_size: 16, optimizer: adam, lr: 0.0005, weight_decay: 0}
  fedapt: {rounds: 50, batch_size: 256, lr: 0.01, weight_decay: 0.00001, eval_every: 10}
  fedpr: {rounds: 50, local_epochs: 10, batch_size: 8, optimizer: adam, lr: 0.1, weight_decay: 0}
  fedmaple: {rounds: 3, local_epochs: 5, lr: 0.0035, lr_schedule: cosine}
  plan: {rounds: 3, lr: 0.0015}
  fed-dip: {rounds: 100, local_epochs: 5, optimizer: adamw, lr: 0.0005, weight_decay: 0.01, eval_every: 5}
  fedhymoe-am: {optimizer: adam, lr_schedule: null, weight_decay: 0, augment: null}

# A family's rate at a reduced budget is where its search starts, and what an untuned row has.
budgets:
  cpu:
    rounds: 4
    eval_every: 2
    train_samples: 256
    test_samples: 500
    substitutes: &small
      resnet50.tv_in1k: resnet18.a1_in1k
      google/vit-base-patch16-224: facebook/dinov2-small
  smoke: {substitutes: *small}

# A row is in the first family that takes its method.
families:
  pooled-vit:
    title: &pooled "Centralized: the data is pooled"
    takes: [centralized, vit]
    reported: centralized
    tuned: lodo-search-networks
    settings: {backbone: google/vit-base-patch16-224, rounds: 50, local_epochs: 1, local_steps: 100, batch_size: 32, optimizer: adamw, lr: 0.000005, weight_decay: 0.01, augment: true}
    budgets:
      cpu: {eval_every: 4, train_samples: 96, settings: {local_steps: 6, batch_size: 8, lr: 0.00002, lr_schedule: cosine}}
      smoke: &two_steps {settings: {local_epochs: 1, local_steps: 2, batch_size: 8}}
  pooled:
    title: *pooled
    takes: [centralized]
    reported: centralized
    tuned: lodo-search-networks
    settings: {rounds: 50, local_epochs: 1, local_steps: 100, batch_size: 32, optimizer: adam, lr: 0.00005, weight_decay: 0, augment: true}
    budgets:
      # The rate does not decay, which would leave SWAD nothing to average away.
      cpu: {rounds: 12, eval_every: 6, settings: {local_steps: 6, batch_size: 12, lr: 0.0003}}
      smoke: *two_steps
  text:
    title: "Federated: frozen CLIP, both towers"
    takes: [text-tower]
    reported: CLIP ViT-B/16
    tuned: lodo-search-text
    settings: {local_epochs: 1, batch_size: 32}
    budgets:
      cpu:
        rounds: 6
        train_samples: 512
        test_samples: 1000
        settings: {local_epochs: 1, batch_size: 32, optimizer: adam, lr: 0.01, lr_schedule: cosine, weight_decay: 0, eval_every: 2}
      smoke: *two_steps
  inside-encoder:
    title: "Federated: frozen image encoder, run on every batch"
    takes: [frozen-encoder, pixels]
    reported: CLIP ViT-B/16
    tuned: lodo-search-networks
    settings: {rounds: 5, local_epochs: 10, batch_size: 64, lr_schedule: step, augment: true}
    budgets:
      cpu:
        eval_every: 4
        train_samples: 128
        substitutes: &dino {clip-b16: facebook/dinov2-small}
        settings: {local_epochs: 1, batch_size: 32, optimizer: adam, lr: 0.01, lr_schedule: cosine}
      smoke: {<<: *two_steps, substitutes: *dino}
  on-features:
    title: "Federated: frozen image encoder, features computed once"
    takes: [frozen-encoder]
    reported: CLIP ViT-B/16
    tuned: lodo-search-features
    settings: {rounds: 5, local_epochs: 10, batch_size: 64, optimizer: adam, weight_decay: 0}
    budgets:
      cpu: {rounds: null, eval_every: 1, train_samples: null, test_samples: null, substitutes: *dino}
      smoke: {substitutes: *dino}
  whole:
    title: "Federated: the whole network is trained"
    reported: ResNet-50
    tuned: lodo-search-networks
    settings: {lr_schedule: step, augment: true}
    budgets:
      cpu:
        settings: {local_epochs: 1, local_steps: 8, batch_size: 32, even_batches: true, optimizer: adam, lr: 0.003, lr_schedule: cosine, momentum: 0.9, weight_decay: 0.0005}
      smoke: *two_steps

rows:
  - method: erm
  - method: swad
  - {method: hcvp, reported: HCVF}
  - method: doprompt
  - method: fedavg
  - method: fedsr
  - method: fedadg
  - method: ccst
  - method: elcfs
  - {method: elcfs+ga, reported: GA}
  - method: zero-shot
  - method: fedclip
  - method: promptfl
  - method: diprompt
  - method: fedapt
  - method: fedpr
  - method: fedmaple
  - method: plan
  - method: fed-dip
