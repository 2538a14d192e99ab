title: The search for the rows on features that are computed once, on Office-Caltech-10. The paper has no such table
extends: fedhymoe-1
dataset: office-caltech
columns: []
# DSLR is the smallest domain, so the others give the most validation data.
settings: {target: dslr}
budgets: {cpu: {search: {validation_samples: 500, eval_every: 1000, test_samples: 1}}}

rows:
  - method: linear-probe
  - method: fedhymoe-avg
  - method: fedhymoe-scaffold
  - method: fedhymoe-prox
  - method: fedhymoe
