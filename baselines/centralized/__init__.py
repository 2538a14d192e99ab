"""Domain generalization on pooled data. Nothing is sent, and a round is a stretch of steps."""
