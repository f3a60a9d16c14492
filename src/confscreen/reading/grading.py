"""Decides whether an answer is right."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Grade:
    correct: bool
    alias: str | None = None  # the alias that matched
    note: str | None = None  # why the verdict is doubtful


def grade(
    answer: str | None,
    aliases: Iterable[str] | str,
    question: str | None = None,
    *,
    mode: str = "words",
    options: Sequence[str] | None = None,
) -> Grade:
    for alias in [aliases] if isinstance(aliases, str) else aliases:
        if _words(alias).strip() and _words(alias) in _words(answer or ""):
            return Grade(True, alias)
    return Grade(False)


def same_answer(first: str, second: str, question: str | None = None) -> bool:
    return grade(first, second, question).correct or grade(second, first, question).correct


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "
