title: The methods for domain generalization on the built-in digits
extends: fedpte-1
dataset: digits-builtin
protocol: lodo
settings: {target: Printed, augment: false}
budgets:
  cpu: {rounds: 6, eval_every: 6, train_samples: 192, test_samples: 400, batch_size: 32, lr_factor: 5}
rows:
  - {method: erm, fixed: {batch_size: 8}}
  - {method: swad, fixed: {batch_size: 8}}
  - {method: ccst, fixed: {local_epochs: 1}}
