"""Which cells of a study need no more items."""
