"""Rules for combining the factors of LoRA."""
