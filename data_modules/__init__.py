"""Datasets: where they come from, how they are read, and how a batch is prepared."""
