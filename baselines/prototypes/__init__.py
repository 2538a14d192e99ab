"""Methods that exchange class prototypes, and what they share."""
