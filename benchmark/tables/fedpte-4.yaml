title: "FedPTE, Table 4. Clients that mix the domains of Office-Caltech-10"
extends: fedpte-2
source: Bayesian Evidence-Driven Prototype Evolution for Federated Domain Adaptation
reported: fedpte-4

columns:
  - {group: Mixed ratio 0.3, label: 4 clients, reported: ratio=0.3 clients=4, settings: {mixed_ratio: 0.3, clients: 4}}
  - {group: Mixed ratio 0.3, label: 10 clients, reported: ratio=0.3 clients=10, settings: {mixed_ratio: 0.3, clients: 10}}
  - {group: Mixed ratio 0.3, label: 16 clients, reported: ratio=0.3 clients=16, settings: {mixed_ratio: 0.3, clients: 16}}
  - {group: Mixed ratio 0.5, label: 4 clients, reported: ratio=0.5 clients=4, settings: {mixed_ratio: 0.5, clients: 4}}
  - {group: Mixed ratio 0.5, label: 10 clients, reported: ratio=0.5 clients=10, settings: {mixed_ratio: 0.5, clients: 10}}
  - {group: Mixed ratio 0.5, label: 16 clients, reported: ratio=0.5 clients=16, settings: {mixed_ratio: 0.5, clients: 16}}
  - {group: Mixed ratio 0.7, label: 4 clients, reported: ratio=0.7 clients=4, settings: {mixed_ratio: 0.7, clients: 4}}
  - {group: Mixed ratio 0.7, label: 10 clients, reported: ratio=0.7 clients=10, settings: {mixed_ratio: 0.7, clients: 10}}
  - {group: Mixed ratio 0.7, label: 16 clients, reported: ratio=0.7 clients=16, settings: {mixed_ratio: 0.7, clients: 16}}

rows:
  - method: fedavg
  - method: fedopt
  - method: feddyn
  - method: moon
  - method: fedproto
    hyperparameters: {average_weights: true}
  - method: fpl
  - method: fedplvm
  - method: fedheal
  - method: fedpte
