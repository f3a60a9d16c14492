"""All that a promise rests on."""
