title: Fed-DIP, Figure 4. What a client uploads in a round
extends: fed-dip-1
figure: communication
columns: [{label: PACS}]
by_domain: false
measures: [upload]
notes:
  - The paper gives 3.2558 MB for Fed-DIP on ViT-B/16. That counts one adapter (3.006) and 128 × 512 floats (0.250), and neither the prompts nor CAPE.

rows:
  - method: fedavg
  - method: fedclip
  - method: promptfl
  - method: fedapt
  - method: fedpr
  - method: fedmaple
  - method: plan
  - method: fed-dip
