title: "FedPTE, Figure 10. Who holds which classes in Figure 2"
extends: fedpte-fig2
figure: partition
rows: [{method: fedavg}]
