"""Results that a user already has, as trials."""
