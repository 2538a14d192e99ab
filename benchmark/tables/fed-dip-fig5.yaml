title: Fed-DIP, Figure 5. Sensitivity to K, τ and β
extends: fed-dip-1
columns: [{label: PACS}]
by_domain: false
rows: [{method: fed-dip}]

# The paper's text names its chosen values only: the middle ones.
grid:
  fed-dip.sharpness: [0.5, 1, 2]
  fed-dip.temperature: [0.1, 0.5, 1]
  fed-dip.contrastive_weight: [0.01, 0.1, 1]
