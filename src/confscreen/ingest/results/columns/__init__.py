"""Settling which column holds what. Names choose, and the data can only raise a question."""
