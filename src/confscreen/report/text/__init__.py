"""Sentences, and what the terminal shows."""
