"""Rendered tables. They are made from records alone, and never import torch."""
