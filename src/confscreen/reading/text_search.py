"""Small searches that the readers share."""

import re
from collections.abc import Iterator

MARGIN = 400  # more than any such pattern reads on either side of its keyword


def matches_near(keyword: re.Pattern[str], pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The same as `pattern.finditer(text)`, for a pattern whose every match holds `keyword`."""
    start = end = 0
    for hit in keyword.finditer(text):
        if hit.start() - MARGIN > end:
            yield from pattern.finditer(text, start, end)
            start = hit.start() - MARGIN
        end = hit.end() + MARGIN
    yield from pattern.finditer(text, start, end)


_ABBREVIATIONS = [
    "Mr",
    "Mrs",
    "Ms",
    "Dr",
    "St",
    "Mt",
    "Jr",
    "Sr",
    "Prof",
    "Gen",
    "Lt",
    "Col",
    "Capt",
    "Rev",
    "No",
    "vs",
    "Co",
    "Inc",
    "Ltd",
    "Bros",
    "approx",
]
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS)
# A full stop after one letter is an initial, as in "J. R. R. Tolkien".
SENTENCE_END = re.compile(rf"(?:\.(?<!\b[^\W\d]\.){_NOT_ABBREVIATED}|[!?])[\"”')]?(?= +[^\sa-z]|\s*\Z)|\n")
