title: Fed-DIP, Figure 3. Convergence on each held-out domain
extends: fed-dip-1
figure: accuracy
columns: [{label: PACS}]

rows:
  - method: fed-dip
  - {method: fed-dip, label: "Baseline: A_di only", hyperparameters: {specific: false, cape: false, midd: false}}
