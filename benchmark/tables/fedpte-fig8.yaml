title: "FedPTE, Figure 8. Clusters of each class, round by round, on Digit"
extends: fedpte-1
figure: clusters
rows: [{method: fedpte}]
