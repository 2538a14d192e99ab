title: The search for the rows that run a network on every batch, on Office-Caltech-10. The paper has no such table
extends: lodo-search-features
# These rows train on few images, so half of each source can be validation data.
budgets: {cpu: {search: {validation_share: 0.5, validation_samples: 600, eval_every: 1000, test_samples: 1}}}

rows:
  - method: erm
  - method: swad
  - method: hcvp
  - method: doprompt
  - method: fedavg
  - method: fedprox
  - method: fedsr
  - method: fedadg
  - method: ccst
  - method: elcfs
  - method: elcfs+ga
  - method: feddg-moe-avg
  - method: feddg-moe-scaffold
  - method: feddg-moe-prox
  - method: feddg-moe-am
  - method: feddg-moe
  - method: fedhymoe-am
