"""Results per cell, and analyses across cells."""
