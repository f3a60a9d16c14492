"""Stage A: whether a confidence signal can be interpreted at all."""
