title: FedHyMoe's composed embeddings beside averaged adapters. The paper has no such table
extends: fedhymoe-1
columns: [{label: PACS}]
against: linear-probe

rows:
  - method: linear-probe
  - {method: fedhymoe, label: "FedHyMoe, adapters fused by convex averaging", hyperparameters: {fusion: convex}}
  - method: fedhymoe
