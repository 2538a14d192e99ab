# Short and calm: a long run or a high rate magnifies rounding until a pin says nothing.
title: The methods for domain shift
dataset: digits-builtin
protocol: in-domain
settings:
  backbone: resnet10
  width: 0.125
  image_size: 32
  clients: 6  # two share a domain, so that their weights in a mean matter
  train_samples: 160
  test_samples: 300
  rounds: 6
  eval_every: 3
  local_epochs: 2
  batch_size: 32
  lr: 0.03

# A term that is too faint at this rate, or too strong, gets another weight than its default.
rows:
  - method: fedavg
  - {method: fedprox, hyperparameters: {mu: 1}}
  - method: scaffold
  - method: fedbn
  - method: fedopt
  - {method: feddyn, hyperparameters: {alpha: 0.5}}
  - method: moon
  - method: fedproto
  - method: fpl
  - {method: fedplvm, hyperparameters: {lam: 3}}
  - method: fedheal
  - {method: fedpall, settings: {backbone: resnet10}}
  - {method: fedpte, hyperparameters: {lam: 3}}
