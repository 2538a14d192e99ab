# The clients differ in size and one sits out each round, so that weights and kept state matter.
title: The personalized methods
extends: in-domain.yaml
protocol: dirichlet
settings: {alpha: 1, clients: 4, participation: 0.75, train_samples: 120, test_samples: 120, local_epochs: 1, batch_size: 16}
budgets:
  # No BatchNorm: on a last batch of two or three samples it magnifies rounding at any rate.
  smoke: {lr_factor: 0.25, substitutes: {resnet10: cnn}}

rows:
  - method: fedavg
  - method: majority
  - method: local
  - method: fedavg-ft
  - method: apfl
  - method: ditto
  - method: fedbabu
  - method: fedpac
  - method: fedrep
  - method: fedrod
  - method: lg-fedavg
  - method: pfedme
  - method: pfedfda
  - {method: fda-meta, settings: {lr: 0.01}}
