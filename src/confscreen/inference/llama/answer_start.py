"""Where a reply's allowed answers can be weighed: at its start, or at the first word after its trace."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from confscreen.core.reasoning_traces import trained_traces
from confscreen.core.replies import LEAST_CHOICE_MASS, Request

MARK_TOKENS = 64  # no closing mark has more


class AnswerStart:
    """Watches a reply being written. `spellings` gives the tokens that are written as some bytes."""

    def __init__(
        self, request: Request, openings: Sequence[bytes], spellings: Callable[[bytes], list[int]]
    ) -> None:
        """`openings` are the first tokens of the allowed answers."""
        self._traces = trained_traces(request.decoding.trace_marks)
        self._waits = bool(request.decoding.held_after_trace)
        self._opened = bool(self._traces.left_open(request.prompt))
        self._closed = False
        words = {opening.strip() or opening for opening in openings}
        # A model that would write " b" for "B" has not turned from its choices.
        alike = {space + case for w in words for case in (w, w.lower(), w.title()) for space in (b"", b" ")}
        self._tokens = sorted({token for piece in alike | set(openings) for token in spellings(piece)})
        self.mass: float | None = None  # that the allowed answers hold, once their place is reached
        self.can_weigh = False

    def is_here(self, pieces: Sequence[bytes], logits: NDArray[np.float32], likeliest: bytes) -> bool:
        """Whether this step is their place. Call it until it is."""
        if not self._is_their_place(pieces, int(np.argmax(logits)), likeliest):
            return False
        shares = np.exp(logits - logits.max())
        self.mass = float(shares[self._tokens].sum(dtype=np.float64) / shares.sum(dtype=np.float64))
        self.can_weigh = self.mass >= LEAST_CHOICE_MASS and not self._traces.may_open(_text([likeliest]))
        return True

    def _is_their_place(self, pieces: Sequence[bytes], token: int, likeliest: bytes) -> bool:
        if not self._waits:
            return True
        if not pieces:  # a model that can think need not
            return not self._opened and token in self._tokens and _is_word(likeliest)
        self._closed = self._closed or bool(self._traces.closing.search(_text(pieces[-MARK_TOKENS:])))
        return self._closed and (_is_word(likeliest) or (token in self._tokens and bool(likeliest.strip())))


def _is_word(piece: bytes) -> bool:
    return any(map(str.isalnum, _text([piece])))


def _text(pieces: Sequence[bytes]) -> str:
    return b"".join(pieces).decode("utf-8", "replace")
