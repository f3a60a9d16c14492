"""Keeping a free decoder to a set of classes, or to an object's JSON schema."""

import json

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from confscreen.core.answer_form import Schema
from confscreen.core.replies import Decoding
from confscreen.errors import UserError

# A model may lay its keys out as it likes. With white space at will, a small one may write nothing else.
LONGEST_GAP = 5
ONE_LINE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammar:
    def __init__(self, decoding: Decoding, tokenizer: LLTokenizer) -> None:
        body = " | ".join(_literal(name.strip()) for name in decoding.classes)
        if decoding.schema:
            values = json.loads(decoding.schema)["properties"].items()
            pairs = (f'GAP? {_literal(_literal(key) + ":")} " "? {_value(own)}' for key, own in values)
            body = '"{" ' + ' "," '.join(pairs) + ' GAP? "}"'
        # A base model goes on after a space, and an answer follows its trace after blank lines.
        gap = " " if decoding.stop else r" \n"
        lark = f"start: GAP? body\nbody: {body}\nGAP: /[{gap}]{{1,{LONGEST_GAP}}}/"
        self._matcher = LLMatcher(tokenizer, lark, log_level=0)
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


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _value(schema: Schema) -> str:
    return "%json " + json.dumps(schema | {"x-guidance": ONE_LINE})
