title: FedHyMoe beside zero-shot and a linear probe on OpenAI's ViT-B/16, over seeds
extends: fedhymoe-seeds

# No image is left out, and no smaller encoder is put in.
families:
  text: {budgets: {cpu: {test_samples: null}}}
  on-features: {budgets: {cpu: {substitutes: {clip-b16: clip-b16}}}}

rows: [{method: zero-shot}, {method: linear-probe}, {method: fedhymoe-avg}, {method: fedhymoe}]
