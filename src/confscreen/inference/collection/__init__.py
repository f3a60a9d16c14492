"""Filling the reply store for a cell."""
