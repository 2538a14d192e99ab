title: "FedPTE, Figure 6. Medical classification"
extends: fedpte-4
figure: bars
measures: [accuracy, balanced-accuracy]
dataset: camelyon
settings: {rounds: 50}

columns:
  - {label: Fed-Camelyon, by_domain: true}
  - {label: Fed-ISIC, by_domain: true, dataset: isic}
