title: FDA-Meta beside the plain rows and its closest baseline, over seeds
extends: fda-meta-3b
seeds: 3
budgets: {cpu: {seeds: 3}}
columns: [{label: CIFAR10 Dir(0.1), settings: {alpha: 0.1}}]
against: fda-meta
rows: [{method: local}, {method: fedavg}, {method: fedavg-ft}, {method: pfedfda}, {method: fda-meta}]
