"""The contract with the reply reader, which lies above this package and is handed in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from confscreen.study.scales import Scale


@dataclass(frozen=True)
class RawReply:
    text: str
    aliases: tuple[str, ...]  # empty where the file has no gold answer
    question: str | None = None
    options: tuple[str, ...] = ()
    answer: str | None = None  # where the file has already taken the answer out of the reply


@dataclass(frozen=True)
class ReadReplies:
    columns: dict[str, list[Any]]  # answer, status, correct, matched_alias, confidence, cut_off, note
    scale: Scale


# Given no scale, the reader finds it. Given Scale.NONE, the texts are bare answers to be graded.
ReplyReader = Callable[[list[RawReply], Scale | None], ReadReplies]
