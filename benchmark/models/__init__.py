"""A finished run's models: written as safetensors, and loaded for predictions and features."""
