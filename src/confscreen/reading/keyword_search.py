"""Runs a slow pattern only near a keyword that is quick to find."""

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
