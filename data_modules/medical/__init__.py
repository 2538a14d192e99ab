"""FEAL's four medical datasets, whose domains are hospitals."""
