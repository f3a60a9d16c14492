"""Which column of a results table holds what."""
