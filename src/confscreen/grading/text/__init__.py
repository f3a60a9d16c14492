"""Comparing names and phrases."""
