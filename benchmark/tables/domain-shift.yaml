title: Domain shift. Accuracy on Digit, one client per domain
dataset: digit
protocol: in-domain
seeds: 3

# Those of fedpte-1, so that the two tables share their runs.
settings:
  backbone: resnet10
  rounds: 50
  local_epochs: 2
  batch_size: 512
  lr: 0.01
  momentum: 0.5
  weight_decay: 0.00001
  image_size: 64
  hold_out_validation: false
dataset_settings:
  digit: &fedbn {train_samples: 7438}
  digits-builtin: *fedbn

tuned: fedpte-1
budgets:
  cpu:
    lr_factor: 10
    defaults: &steady {lr_schedule: cosine, even_batches: true}
    search: {validation_samples: 500, eval_every: 1000, test_samples: 1}
  smoke: {lr_factor: 5, defaults: *steady}

families:
  global:
    title: One global model
  personal:
    title: Each client has a model of its own

rows:
  - {method: fedavg, family: global}
  - {method: fedopt, family: global}
  - {method: feddyn, family: global}
  - {method: moon, family: global}
  - {method: fedproto, family: global, hyperparameters: {average_weights: true}}
  - {method: fpl, family: global}
  - {method: fedplvm, family: global}
  - {method: fedheal, family: global}
  - {method: fedpall, family: global}
  - {method: fedpte, family: global}
  - {method: fedfa, family: global}
  - {method: f2dc, family: global}
  - {method: feddap, family: global}
  - {method: local, family: personal}
  - {method: fedbn, family: personal}
  - {method: fedrdn, family: personal}
  - {method: fdse, family: personal}
  - {method: fedtgp, family: personal}
  - method: pooled

against: fedavg
