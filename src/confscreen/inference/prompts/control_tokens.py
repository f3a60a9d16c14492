"""Keeping users' and models' text from acting as a template's control tokens."""

import re
from collections.abc import Iterable

from confscreen.inference.model_card import ModelCard

Spans = tuple[tuple[int, int], ...]
FENCE = "\U0010fffd"  # a private-use character
_STAND_IN = re.compile(f"{FENCE}([0-9a-f]+){FENCE}")


def any_token(tokens: Iterable[str]) -> re.Pattern[str]:
    """The longest wins, as in a tokenizer."""
    return re.compile("|".join(map(re.escape, sorted(filter(None, tokens), key=len, reverse=True))) or "(?!)")


class Shield:
    """Text is hidden while the template runs, which might split it at a mark, or refuse it."""

    def __init__(self, card: ModelCard) -> None:
        self._controls = any_token({*card.control_tokens, card.bos, card.eos, FENCE})

    def hide(self, text: str) -> str:
        return self._controls.sub(lambda token: f"{FENCE}{token[0].encode().hex()}{FENCE}", text)

    def reveal(self, rendered: str) -> tuple[str, Spans]:
        """The prompt, and the spans of it that are text although they spell a control token."""
        parts, spans, length = _STAND_IN.split(rendered), [], 0
        for n, part in enumerate(parts):
            if n % 2:
                parts[n] = bytes.fromhex(part).decode()
                if parts[n] != FENCE:
                    spans.append((length, length + len(parts[n])))
            length += len(parts[n])
        return "".join(parts), tuple(spans)
