# The settings are those of the run whose accuracy is pinned.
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
  rounds: 5
  eval_every: 5
  local_epochs: 2
  batch_size: 32
  lr: 0.04
  lr_schedule: cosine

# The traced run. Ten steps at the rate above magnify a rounding error to a percent.
budgets:
  smoke:
    rounds: 3
    train_samples: 32
    test_samples: 30
    batch_size: 16
    lr_factor: 0.02
    eval_every: 3
    settings: {local_epochs: 1, local_steps: null, lr_schedule: null}

# A term that is too faint at this rate, or too strong, gets another weight than its default.
rows:
  - method: fedavg
  - method: fedprox
    hyperparameters: {mu: 3}
    # A pull on the weights shows only in large steps, which a network without BatchNorm can take.
    budgets: &large-steps {smoke: {lr_factor: 1, substitutes: {resnet10: cnn}}}
  - method: scaffold
  - method: fedbn
  - method: pooled
  - method: fedopt
  - {method: feddyn, hyperparameters: {alpha: 0.5}, budgets: *large-steps}
  - {method: moon, budgets: *large-steps}
  - method: fedproto
  - method: fpl
  - {method: fedplvm, hyperparameters: {lam: 3}}
  - method: fedheal
  - {method: fedpall, settings: {backbone: resnet10}}
  - method: feddap
  - {method: fedtgp, hyperparameters: {server_epochs: 10}}
  - method: fdse
  - method: f2dc
  - method: fedfa
  - method: fedrdn
  - {method: fedpte, hyperparameters: {lam: 3}}
