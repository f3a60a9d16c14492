"""The `confscreen` command."""
