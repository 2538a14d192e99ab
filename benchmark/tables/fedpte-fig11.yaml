title: "FedPTE, Figure 11. t-SNE of the test images' features, on Digit"
extends: fedpte-1
figure: features
by_domain: false
seeds: 1
settings: {snapshots: 5}

rows:
  - {method: fedpte, label: A tenth of the training data, settings: {train_fraction: 0.1}}
  - {method: fedpte, label: All of the training data}
