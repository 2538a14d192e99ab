"""Methods that score each client with a model of its own, and what they share."""
