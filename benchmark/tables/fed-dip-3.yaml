title: Fed-DIP, Table 3. Ablation
extends: fed-dip-1
source: "Fed-DIP: Federated Domain Generalization by Synergizing Implicit Disentanglement and Context-Aware Prompting"
reported: fed-dip-3
columns: [{label: PACS}]
by_domain: false
notes: [Every row keeps the visual prompts and the contrastive loss.]

rows:
  - {method: fed-dip, label: Full Fed-DIP (All components)}
  - {method: fed-dip, label: "Baseline: A_di only", hyperparameters: {specific: false, cape: false, midd: false}}
  - {method: fed-dip, label: Baseline + A_ds, hyperparameters: {cape: false, midd: false}}
  - {method: fed-dip, label: Baseline + CAPE, hyperparameters: {specific: false, midd: false}}
  - {method: fed-dip, label: Baseline + MIDD + A_ds (w/o CAPE), hyperparameters: {cape: false}}
  - {method: fed-dip, label: Full Fed-DIP w/o MIDD, hyperparameters: {midd: false}}
  - {method: fed-dip, label: Full Fed-DIP w/o A_ds, hyperparameters: {specific: false}}
