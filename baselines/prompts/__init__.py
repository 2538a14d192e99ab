"""Prompts and adapters on a frozen CLIP, and CLIP alone."""
