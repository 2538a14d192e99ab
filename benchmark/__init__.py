"""The engine. It knows no method by name."""
