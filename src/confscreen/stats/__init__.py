"""Arrays in, frozen results out. No files."""
