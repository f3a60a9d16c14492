"""Reply text to answer, confidence and correctness. Pure functions."""
