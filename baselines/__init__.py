"""One file a baseline, in family folders."""
