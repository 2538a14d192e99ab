title: The search for the rows with CLIP's two towers, on tiny-clip and the built-in digits. The paper has no such table
extends: fed-dip-1
dataset: digits-builtin
columns: []
# tiny-clip has seen this domain's fonts, so it is of least use as validation data.
settings: {encoder: tiny-clip, target: printed}
budgets: {cpu: {search: {validation_samples: 500, eval_every: 1000, test_samples: 1}}}

rows:
  - method: fedclip
  - method: promptfl
  - method: diprompt
  - method: fedapt
  - method: fedpr
  - method: fedmaple
  - method: plan
  - method: fed-dip
