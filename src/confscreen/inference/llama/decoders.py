"""What decoders share. A decoder makes one reply, apart from how sequences are batched.

It is a generator. It yields the tokens whose continuation it wants, is sent the logits that follow them,
and returns the reply.
"""

from collections.abc import Callable, Generator
from math import log
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from confscreen.core.hidden_states import Vector
from confscreen.core.replies import TOP_LOGPROBS, Decoding, Reply, token_text
from confscreen.inference.llama.grammar import Grammar

Logits = NDArray[np.float32]
Decoder = Generator[list[int], Logits, Reply]
LatestState = Callable[[], Vector | None]  # at the token that the last logits follow
LOWEST_LOGPROB = -1e4  # JSON has no minus infinity


class Vocabulary(Protocol):
    def tokenize(self, text: str) -> list[int]: ...
    def piece(self, token: int) -> bytes: ...
    def ends_reply(self, token: int) -> bool: ...
    def spelling(self, piece: bytes) -> list[int]: ...
    def grammar(self, decoding: Decoding) -> Grammar: ...


def alternatives(logits: Logits, total: float, vocabulary: Vocabulary) -> list[tuple[str, float]]:
    return [
        (token_text(vocabulary.piece(token)), token_logprob(logits[token], total)) for token in _top(logits)
    ]


def log_total(logits: NDArray[np.floating]) -> float:
    peak = logits.max()
    return float(peak) + log(np.exp(logits - peak).sum(dtype=np.float64))


def total_and_entropy(logits: Logits) -> tuple[float, float]:
    peak = logits.max()
    below = np.maximum(logits - peak, LOWEST_LOGPROB)
    shares = np.exp(below)
    total = float(shares.sum(dtype=np.float64))
    # Not a dot product, for which NumPy would start threads that compete with llama.cpp's.
    mean_below = float(np.multiply(shares, below, out=below).sum()) / total
    return float(peak) + log(total), round(log(total) - mean_below, 7)


def token_logprob(logit: np.floating, total: float) -> float:
    return round(min(0.0, max(float(logit) - total, LOWEST_LOGPROB)), 7)


def _top(logits: Logits) -> list[int]:
    # The peaks of a few blocks rule out nearly every token, many times faster than partitioning does.
    peaks = np.maximum.reduceat(logits, np.arange(0, logits.size, max(1, logits.size // 64)))
    best = np.flatnonzero(logits >= np.sort(peaks)[-TOP_LOGPROBS])
    return list(map(int, best[np.argsort(-logits[best], kind="stable")[:TOP_LOGPROBS]]))
