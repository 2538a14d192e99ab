"""Plain local training, with different rules for what is averaged and how."""
