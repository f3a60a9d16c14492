"""Labels that are data: those of reply_labels.toml, and the user's own."""

import re
import tomllib
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from confscreen.errors import UserError

LONGEST_LABEL = 80
_SEPARATOR = re.compile(r"[:：为為是は](?: ?[:：])?")
_AFTER_WORDS = re.compile(r"[\"']? *(?:[(（][^()（）\d]*(?:\d ?[-–~] ?(?P<top>\d+) ?%?)?[)）] *)?\Z")
_JOINER = re.compile(r"(?: [^\W\d]{1,4} | ?[&/] ?|[和与與及と])\Z")
_TWO_FIELDS = re.compile(
    r" ?[^\s,，][^\n]{0,200}?(?:[,;] |[，；(（] ?)\d[\d.]{0,4} ?[%％][)）.。]{0,2} {0,9}$", re.M
)
# Thai, Japanese and Chinese put no space before a word.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]")


@dataclass(frozen=True)
class ReplyLabels:
    """More words that label a reply's answer and its confidence, as in "Ateb: Caerdydd"."""

    answer: tuple[str, ...] = ()
    confidence: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field in ("answer", "confidence"):
            given = getattr(self, field)
            labels = given if isinstance(given, list | tuple) else [given]
            object.__setattr__(self, field, tuple(map(_checked, labels)))
        if both := set(map(_folded, self.answer)) & set(map(_folded, self.confidence)):
            raise UserError(f"{min(both)!r} labels both the answer and the confidence. List it under one.")


class Labelled(StrEnum):
    """What a label announces."""

    ANSWER = "answer"
    CONFIDENCE = "confidence"
    DOUBT = "doubt"
    BOTH = "both"  # an answer and then its confidence, as in "Antwort und Sicherheit: 36, 85%"


@dataclass(frozen=True)
class FoundLabel:
    start: int
    end: int  # after the colon
    announces: Labelled
    top: int | None  # the end of a range that it names, as in "(0-10)"


def find_labels(body: str, own: ReplyLabels | None) -> list[FoundLabel]:
    """The longest known label before each colon."""
    meanings, known = _vocabulary(own)
    folded = _folded(body)
    found: list[FoundLabel] = []
    for separator in _SEPARATOR.finditer(body):
        end, top = separator.start(), None
        if body[end - 1 : end] in " \"')）" and (tail := _AFTER_WORDS.search(body, max(0, end - 24), end)):
            # A user's label may itself end in brackets.
            bare = len(body[max(0, end - 24) : end].rstrip()) + max(0, end - 24)
            end, top = (bare, None) if folded.endswith(known, 0, bare) else (tail.start(), tail["top"])
        if not folded.endswith(known, 0, end):
            continue
        for label in known:
            start = end - len(label)
            in_word = body[start - 1 : start].isalpha()
            if folded.endswith(label, 0, end) and (not in_word or _UNSPACED.match(label)):
                if body[start - 1 : start] in ('"', "'"):
                    start -= 1
                single = FoundLabel(start, separator.end(), meanings[label], int(top) if top else None)
                found.append(_for_both(single, folded, own) or single)
                break
    return found


def _for_both(label: FoundLabel, folded: str, own: ReplyLabels | None) -> FoundLabel | None:
    """A label of confidence together with one of the answer before it, if two fields follow."""
    joiner = _JOINER.search(folded, max(0, label.start - 6), label.start)
    if label.announces is not Labelled.CONFIDENCE or not joiner or not _TWO_FIELDS.match(folded, label.end):
        return None
    meanings, known = _vocabulary(own)
    first = next((words for words in known if folded.endswith(words, 0, joiner.start())), None)
    if first is None or meanings[first] is not Labelled.ANSWER:
        return None
    return FoundLabel(joiner.start() - len(first), label.end, Labelled.BOTH, label.top)


@cache
def _vocabulary(own: ReplyLabels | None) -> tuple[dict[str, Labelled], tuple[str, ...]]:
    """What each label announces, and the labels from longest to shortest."""
    languages = tomllib.loads(Path(__file__).with_name("reply_labels.toml").read_text("utf-8"))
    meanings = {
        _folded(label): Labelled(field)
        for language in (*languages.values(), vars(own or ReplyLabels()))
        for field, labels in language.items()
        for label in labels
    }
    return meanings, tuple(sorted(meanings, key=len, reverse=True))


def _folded(text: str) -> str:
    """In lower case and of the same length, with the four Turkish forms of i as one."""
    return text.replace("İ", "i").lower().replace("ı", "i").replace("ς", "σ")


def _checked(label: object) -> str:
    words = label.strip().rstrip(":： ") if isinstance(label, str) else ""
    if not 0 < len(words) <= LONGEST_LABEL:
        raise UserError(f"{label!r:.100} is no label. Give the words before the colon, such as 'Antwort'.")
    return words
