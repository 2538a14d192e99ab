"""The datasets that are published as a folder of image files for each domain and class."""
