title: "FedPTE, Table 9. What decides a split or a merge, on Office-Caltech-10"
extends: fedpte-2
source: Bayesian Evidence-Driven Prototype Evolution for Federated Domain Adaptation
reported: fedpte-9
notes: ["Random tosses a fair coin. Simple takes the squared error for the evidence, which favours every split and no merge."]

rows:
  - {method: fedpte, label: Random, hyperparameters: {evidence: random}}
  - {method: fedpte, label: Simple, hyperparameters: {evidence: sse}}
  - {method: fedpte, label: NIW}
