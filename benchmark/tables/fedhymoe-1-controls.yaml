title: FedHyMoe and a linear probe, with the same 50 epochs averaged 5 or 50 times
extends: fedhymoe-1
columns: [{label: PACS}]

rows:
  - {method: linear-probe, label: "Linear probe, 5 rounds of 10 epochs"}
  - {method: fedhymoe, label: "FedHyMoe (TTF), 5 rounds of 10 epochs"}
  - {method: linear-probe, label: "Linear probe, 50 rounds of 1 epoch", fixed: &often {rounds: 50, local_epochs: 1, eval_every: 10}}
  - {method: fedhymoe, label: "FedHyMoe (TTF), 50 rounds of 1 epoch", fixed: *often}
