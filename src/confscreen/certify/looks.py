"""Adding items and trying again is another chance of a false promise, so the looks share `delta`."""

FIRST_SHARE = 0.8


def look_share(look: int) -> float:
    """Of `delta`, for the first look, the second and so on. All of them sum to 1."""
    return FIRST_SHARE if look == 1 else (1 - FIRST_SHARE) * 2 / (look * (look + 1))
