title: "FedPTE, Figure 9. Convergence with mixed domains, on Office-Caltech-10"
extends: fedpte-2
figure: accuracy

columns:
  - {label: Mixed ratio 0.3, settings: {mixed_ratio: 0.3}}
  - {label: Mixed ratio 0.5, settings: {mixed_ratio: 0.5}}
  - {label: Mixed ratio 0.7, settings: {mixed_ratio: 0.7}}

rows:
  - {method: fedpte, label: 4 clients, settings: {clients: 4}}
  - {method: fedpte, label: 10 clients, settings: {clients: 10}}
  - {method: fedpte, label: 16 clients, settings: {clients: 16}}
