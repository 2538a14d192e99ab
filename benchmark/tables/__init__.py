"""One declarative file a table, and the figures that the papers report."""
