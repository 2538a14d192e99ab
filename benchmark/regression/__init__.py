"""The accuracy gate: every method is trained afresh, and held to its pinned values."""
