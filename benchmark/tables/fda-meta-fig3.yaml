title: FDA-Meta, Figure 3. Test loss by number of clients
extends: fda-meta-fig2
figure: loss
