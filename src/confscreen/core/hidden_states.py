"""A model's hidden states during one reply, in the compact form in which they are stored."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


def state_layer(layers: int) -> int:
    """The layer whose input is kept. Stored states and fits rest on it, so it may never change."""
    return 2 * layers // 3


class StateTrail:
    """The state at a reply's last token, and the mean over its tokens."""

    def __init__(self, last: Vector, total: Vector, tokens: int) -> None:
        self._last, self._total, self._tokens = last, total, tokens

    @classmethod
    def at_prompt_end(cls, state: Vector) -> Self:
        """That state stands in for both until a token of the reply has been read."""
        return cls(state.copy(), np.zeros_like(state), 0)

    def add(self, state: Vector) -> None:
        self._last[:] = state
        self._total += state
        self._tokens += 1

    def as_text(self) -> str:
        """Base64 of bfloat16, since some models' states are too large for float16."""
        mean = self._total / self._tokens if self._tokens else self._last
        bits = np.nan_to_num(np.concatenate([self._last, mean]), posinf=0, neginf=0).view(np.uint32)
        return b64encode(((bits + 0x8000) >> 16).astype("<u2").tobytes()).decode()


def trail_text(states: Sequence[Vector | None]) -> str | None:
    """For the states at some tokens, in their order. None where none were kept."""
    kept = [state for state in states if state is not None]
    return StateTrail(kept[-1], np.sum(kept, axis=0), len(kept)).as_text() if kept else None


def state_bytes(text: str) -> bytes:
    return b64decode(text, validate=True)


def state_rows(states: Sequence[bytes]) -> Vector:
    """One row for each reply."""
    bits = np.frombuffer(b"".join(states), "<u2").astype(np.uint32)
    bits <<= 16
    return bits.view(np.float32).reshape(len(states), -1)
