"""Stage B, and the other measures of a signal."""
