"""The methods of the papers whose tables the suite rebuilds."""
