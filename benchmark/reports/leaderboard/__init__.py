"""Every table of a folder, ranked: as markdown, and as one self-contained page."""
