"""FedPTE: the server evolves clusters of prototypes by Bayesian evidence, and clients contrast
their features with the clusters' centres. Equation numbers are the paper's."""
