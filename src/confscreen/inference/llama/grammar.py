"""Keeping a free decoder to a set of classes, or to a JSON schema."""

import json

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from confscreen.core.replies import Decoding
from confscreen.errors import UserError

# On one line. With free white space, a small model may write nothing else.
LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammar:
    def __init__(self, decoding: Decoding, tokenizer: LLTokenizer) -> None:
        body = " | ".join(json.dumps(name.strip(), ensure_ascii=False) for name in decoding.classes)
        if decoding.schema:
            body = "%json " + json.dumps(json.loads(decoding.schema) | {"x-guidance": LAYOUT})
        # A base model goes on after a space, and an answer follows its trace after blank lines.
        gap = " " if decoding.stop else " \\n"
        self._matcher = LLMatcher(tokenizer, f"start: /[{gap}]{{1,2}}/? body\nbody: {body}", log_level=0)
        self._check()

    def barring(self, scores: NDArray[np.floating]) -> NDArray[np.floating]:
        """The scores, with minus infinity for every token that may not come next."""
        bits = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
        self._check()
        return np.where(np.unpackbits(bits, count=len(scores), bitorder="little"), scores, -np.inf)

    def take(self, token: int) -> None:
        self._matcher.consume_token(token)

    def _check(self) -> None:
        if self._matcher.is_error():
            problem = self._matcher.get_error().partition("\n")[0][:200]
            raise UserError(f"The reply cannot be held to its form ({problem}). Give `constrain: false`.")
