"""Comparing numbers and expressions."""
