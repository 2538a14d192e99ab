"""Mixtures of experts on a frozen image encoder, and the linear probe that they must beat."""
