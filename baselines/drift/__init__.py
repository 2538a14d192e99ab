"""Corrections that keep local training from drifting away from the joint optimum."""
