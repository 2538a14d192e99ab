# The skew is mild, so that a method which learns nothing scores far below every floor.
title: The personalized methods on the built-in digits
extends: fda-meta-3b
dataset: digits-builtin
settings: {alpha: 5, participation: 1, backbone: resnet10}
budgets:
  cpu: {clients: 3, rounds: 5, train_samples: 300, test_samples: 150, batch_size: 16}
columns: []
