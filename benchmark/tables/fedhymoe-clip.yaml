title: FedHyMoe beside zero-shot and a linear probe on OpenAI's ViT-B/32, over seeds
extends: fedhymoe-seeds
settings: {encoder: clip}
measures: [accuracy, validation]
notes:
  - Validation is on the sources, without the held-out domain.

# No test image is left out, so that the rows can be compared. No row's rate decays.
families:
  text: {budgets: {cpu: {test_samples: null, settings: {lr_schedule: null}}}}

rows:
  - method: zero-shot
  - method: linear-probe
  - method: fedhymoe
  - {method: fedhymoe, label: "FedHyMoe, adapters fused by convex averaging", hyperparameters: {fusion: convex}}
