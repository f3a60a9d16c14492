"""What several prompts have in common, as texts or as tokens."""

from collections.abc import Sequence


def shared_length(sequences: Sequence[str] | Sequence[list[int]]) -> int:
    """How many characters or tokens they all begin with."""
    first, last = min(sequences), max(sequences)
    return next((n for n, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))
