"""From a table to planned runs, and from runs to records."""
