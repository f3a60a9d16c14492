"""Finding the stated confidence in a reply."""
