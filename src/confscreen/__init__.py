"""Check that an LLM's confidence carries information before you use it."""
