"""Federated domain generalization that trains the whole network."""
