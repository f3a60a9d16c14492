"""A study's stored replies, as trials."""
