title: FDA-Meta, Figure 2. Test accuracy by number of clients
extends: fda-meta-3b
figure: accuracy
# The paper does not say which α its figures have.
settings: {alpha: 0.5, eval_every: 10}
budgets:
  cpu: {clients: null, rounds: 12, eval_every: 3, train_samples: 4000, test_samples: 800}
  smoke: {clients: null}

columns:
  - {label: CIFAR10 Dir(0.5)}
  - {label: CIFAR100 Dir(0.5), dataset: cifar100}

rows:
  - {method: fda-meta, label: 25 clients, settings: {clients: 25}}
  - {method: fda-meta, label: 50 clients, settings: {clients: 50}}
  - {method: fda-meta, label: 75 clients, settings: {clients: 75}}
  - {method: fda-meta, label: 100 clients, settings: {clients: 100}}
