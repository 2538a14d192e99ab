# Table 1. The gate adds a plain row for each other method that has a floor.
title: The methods for domain shift on the built-in digits
extends: fedpte-1
dataset: digits-builtin
rows:
  - {method: fedproto, hyperparameters: {average_weights: true}}
  # On its own ResNet-50 it is unstable at this rate, and its score depends on the CPU.
  - {method: fedpall, settings: {backbone: resnet10}}
