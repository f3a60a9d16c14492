"""A user's or a benchmark's file of questions, as items."""
