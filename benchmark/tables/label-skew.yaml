title: Label skew on CIFAR-10. One global model, scored on the official test split
dataset: cifar10
protocol: global
tuned: label-skew
seeds: 3
by_domain: false
measures: [accuracy, last-5, macro-f1, auc, rounds-to-25, megabytes-to-25]
notes:
  - >-
    The paper budget is untuned, except that FedDecorr, FedPLVM and FedPTE have the loss weights
    that their searches chose at the cpu budget.

# No paper prints this table. These are the field's usual settings.
settings:
  backbone: cnn
  clients: 10
  alpha: 0.1
  rounds: 100
  local_epochs: 1
  batch_size: 32
  lr: 0.03
  momentum: 0.5
  weight_decay: 0.00001

budgets:
  cpu:
    seeds: 3
    rounds: 20
    train_samples: 5000
    test_samples: 2000
    image_size: 16  # a fifth of the time, which pays for a search of every row
    lr_factor: 3
    defaults: {lr_schedule: cosine, even_batches: true}
    search: {rounds: 10, validation_samples: 2000, eval_every: 1000, test_samples: 1}
  smoke: {train_samples: 200, test_samples: 100}

# With their papers' loss weights, the rows with paper_defaults diverge or stay at chance.
rows:
  - method: fedavg
  - method: fedprox
  - method: scaffold
  - method: fednova
  - method: fedopt
  - method: feddyn
  - method: moon
  - method: fedsam
  - method: fedlc
  - method: fedntd
  - {method: feddecorr, paper_defaults: {beta: 0.00467}}
  - method: fedheal
  - method: ga
  - method: fedsr
  - method: fedadg
  - method: ccst
  - method: elcfs
  - method: median
  - method: trimmed-mean
  - {method: fedproto, hyperparameters: {average_weights: true}}
  - method: fpl
  - {method: fedplvm, paper_defaults: {lam: 0.933}}
  - {method: fedpte, paper_defaults: {lam: 0.0783}}
  - method: pooled

against: fedavg
