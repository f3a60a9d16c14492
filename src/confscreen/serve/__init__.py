"""The HTTP front of a policy."""
