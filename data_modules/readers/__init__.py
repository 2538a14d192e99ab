"""File formats that several datasets are published in. No reader executes code."""
