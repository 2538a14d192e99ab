title: Fed-DIP, Table 4. Distance between the source domains' features
extends: fed-dip-1
source: "Fed-DIP: Federated Domain Generalization by Synergizing Implicit Disentanglement and Context-Aware Prompting"
reported: fed-dip-4
by_domain: false
measures: [domain-distance]
notes:
  - The paper heads its figures "×100" and does not say how features are scaled, so compare the order of the rows only.

rows:
  - method: fedclip
  - {method: zero-shot, reported: CLIP (backbone)}
  - {method: fed-dip, reported: Fed-DIP (Ours)}
