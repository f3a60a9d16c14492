"""Options as a shell takes them."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from confscreen.errors import CONTROLS, one_line


def option_words(options: Mapping[str, Any]) -> list[str]:
    """A name matches whatever its punctuation, so a space can stand for a character that is not shown."""
    words = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        if given is True:
            words.append(flag)
            continue
        start, given = (
            len(words),
            ",".join(given) if name == "classes" and isinstance(given, tuple) else given,
        )
        for value in given if isinstance(given, list | tuple) else [given]:
            text = one_line(CONTROLS.sub(" ", "false" if value is False else str(value)))
            goes_on = name == "probabilities" and len(words) > start and not words[-1].startswith("-")
            words += [f"{flag}={text}"] if text.startswith("-") else [text] if goes_on else [flag, text]
    return words


def command_line(words: Iterable[str]) -> str:
    return shlex.join(map(one_line, words))
