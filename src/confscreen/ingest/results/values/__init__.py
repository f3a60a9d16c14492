"""Applying the roles: from a column's cells to answers and signals."""
