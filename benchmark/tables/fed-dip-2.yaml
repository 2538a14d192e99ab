title: Fed-DIP, Table 2. Leave one domain out of DomainNet
extends: fed-dip-1
source: "Fed-DIP: Federated Domain Generalization by Synergizing Implicit Disentanglement and Context-Aware Prompting"
reported: fed-dip-2
columns: [{label: DomainNet, dataset: domainnet}]

rows:
  - method: zero-shot
  - method: fedclip
  - method: promptfl
  - method: fedapt
  - method: fedpr
  - method: fedmaple
  - method: plan
  - method: fed-dip
