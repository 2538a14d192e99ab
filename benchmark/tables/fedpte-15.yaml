title: "FedPTE, Table 15. Seconds a round on DomainNet"
extends: fedpte-13
source: Bayesian Evidence-Driven Prototype Evolution for Federated Domain Adaptation
reported: fedpte-15
dataset: domainnet
