"""Adding items and trying again is another chance of a false promise, so the looks share `delta`.

A look may be taken in steps that were planned beforehand. They share that look's level, so a cell may stop at
any of them, for any reason.
"""

from math import ceil

FIRST_SHARE = 0.8
LAST_STEP_SHARE = 0.9
SMALLEST_STEP = 75  # items. Fewer hardly settle anything
MOST_STEPS = 6


def look_share(look: int, step: int = 1, steps: int = 1) -> float:
    """Of `delta`, for the first look, the second and so on. All of them, with all their steps, sum to 1."""
    share = FIRST_SHARE if look == 1 else (1 - FIRST_SHARE) * 2 / (look * (look + 1))
    if step < steps:  # by their sizes
        return share * (1 - LAST_STEP_SHARE) * 2.0 ** (step - 1) / (2.0 ** (steps - 1) - 1)
    return share * LAST_STEP_SHARE if steps > 1 else share


def planned_steps(n: int) -> tuple[int, ...]:
    """How many items have been asked by the end of each step. Each doubles the one before."""
    early = (ceil(n / 2**halvings) for halvings in reversed(range(1, MOST_STEPS)))
    return (*(size for size in early if size >= SMALLEST_STEP), n)
