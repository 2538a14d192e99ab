"""FDA with meta-learning: pFedFDA's Gaussian classifier, on features projected by Fisher's
discriminants, with a body that MAML prepares to adapt. Equation numbers are the paper's."""
