"""Passing a cheap model's least sure items to a strong one."""
