title: FedHyMoe, Table 1. Leave one domain out
extends: fed-dip-1
source: "FedHyMoe: Hypernetwork-Driven Mixture-of-Experts for Federated Domain Generalization"
reported: fedhymoe-1
columns:
  - {label: Office-Home, dataset: office-home}
  - {label: PACS}
  - {label: VLCS, dataset: vlcs}
families:
  whole: {reported: CLIP ViT-B/16 full fine-tuning}
notes:
  - This paper calls its fully trained rows CLIP, and Fed-DIP's prints nearly the same figures as ResNet-50. They are ResNets here.
  - Rows under different headings see different numbers of images at a reduced budget, so compare within a heading.

rows:
  - method: erm
  - method: swad
  - method: hcvp
  - method: doprompt
  - method: fedavg
  - method: fedprox
  - method: fedsr
  - method: fedadg
  - method: ccst
  - method: elcfs
  - method: elcfs+ga
  - method: zero-shot
  - method: fedclip
  - method: promptfl
  - method: feddg-moe-avg
  - method: feddg-moe-scaffold
  - method: feddg-moe-prox
  - method: feddg-moe-am
  - method: feddg-moe
  - method: fedhymoe-am
  - method: linear-probe
  - method: fedhymoe-avg
  - method: fedhymoe-scaffold
  - method: fedhymoe-prox
  - method: fedhymoe
  - {method: fedhymoe, label: "FedHyMoe (TTF), adapter off", hyperparameters: {adapter: false}}
  - {method: fedhymoe, label: "FedHyMoe (TTF), uniform attention", hyperparameters: {attention: false}}
