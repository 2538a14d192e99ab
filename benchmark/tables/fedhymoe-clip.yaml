title: FedHyMoe beside zero-shot and a linear probe on OpenAI's ViT-B/32, over seeds
extends: fedhymoe-seeds
settings: {encoder: clip}

# No test image is left out, so that the three rows can be compared.
families:
  text: {budgets: {cpu: {test_samples: null}}}

rows: [{method: zero-shot}, {method: linear-probe}, {method: fedhymoe}]
