title: FDA-Meta, Figure 4. Accuracy and time by number of clients
extends: fda-meta-fig2
figure: cost
