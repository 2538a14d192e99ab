# These runs are also held to their records in results/.
title: Published cells of Table 1
extends: fedpte-1
dataset: digits-builtin
rows:
  - method: fedavg
  - method: fedpte
