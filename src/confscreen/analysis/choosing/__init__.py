"""Picking the best signal of a model, and the best of several models."""
