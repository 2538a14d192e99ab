"""Pretrained models: where their weights come from, and how they are loaded and prompted."""
