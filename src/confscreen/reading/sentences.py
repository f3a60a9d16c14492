"""Splits text into sentences."""

import re
from itertools import pairwise

_ABBREVIATIONS = "Mr Mrs Ms Dr St Mt Jr Sr Prof Gen Lt Col Capt Rev No vs Co Inc Ltd Bros approx"
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS.split())
# A full stop after one letter is an initial, as in "J. R. R. Tolkien".
SENTENCE_END = re.compile(rf"(?:\.(?<!\b[^\W\d]\.){_NOT_ABBREVIATED}|[!?])[\"”')]?(?= +[^\sa-z]|\s*\Z)|\n")
_ITEM = re.compile(r"\W{0,9}(?:step \d{1,2}\b[:.)]?|\d{1,2}[.)](?= ))", re.I)
# What follows a number to explain it. Brackets that are part of a sum do not.
ASIDE = re.compile(
    r"\b(?:because|since|given that|as there|(?:al)?though)\b|, (?:which|with|including)\b(?![^=]{0,80}=)"
    r"| \((?!.{0,200}\)[^()]{0,80}[=≈])"
)


def sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Without the numbers of steps and of a list's items."""
    spans = []
    for start, end in pairwise([0, *(stop.end() for stop in SENTENCE_END.finditer(text)), len(text)]):
        opens_line = not start or text[start - 1] == "\n"
        if opens_line and (item := _ITEM.match(text, start)) and (start or re.match(r"\D*1\b", item[0])):
            start = min(item.end(), end)
        if re.search(r"\w", text[start:end]):
            spans.append((start, end))
    return spans
