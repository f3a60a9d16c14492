"""Answers in several parts, each of which must match its own."""

import re
from collections.abc import Callable
from itertools import pairwise

from confscreen.grading.numbers.quantities import only_quantity
from confscreen.grading.protocol import Grade
from confscreen.grading.text.word_lists import TRUTH

# Capitals are the letters of options.
_SERIES = ("a b c d e f g h", "i ii iii iv v vi vii viii", "1 2 3 4 5 6 7 8 9")
_LABEL = re.compile(
    r"(?<![^\s;,])(?:\(?([a-hiv]{1,4}|[1-9])\)|([1-9])\.(?= )|(?i:part) \(?(\w{1,4})\)?[:.]) *"
)
_SEPARATORS = tuple(map(re.compile, (r";|\n", r",? and |, ", r"(?<!\b[A-Z])\. ")))
_AROUND = " \n,;:."


def by_parts(answer: str, alias: str, grade: Callable[[str, str], Grade]) -> Grade | None:
    """None where the alias has no parts, or may be a plain list that the answer gives in another way."""
    labelled = _labelled(alias)
    wanted = labelled or _in_a_row(alias)
    if not wanted:
        return None
    splits = ([p.strip(_AROUND) for p in s.split(answer) if p.strip(_AROUND)] for s in _SEPARATORS)
    given = _labelled(answer) or next((parts for parts in splits if len(parts) == len(wanted)), [])
    if len(given) != len(wanted):
        is_plain = not labelled and not any(part.casefold() in TRUTH for part in wanted)
        return None if is_plain else Grade(False, note="the answer does not have the right answer's parts")
    grades = [grade(own, right) for own, right in zip(given, wanted, strict=True)]
    if all(part.correct for part in grades):
        note = next(filter(None, (part.note for part in grades)), None)
        return Grade(True, alias, note, all(part.settled for part in grades))
    wrong = [part for part in grades if not part.correct]
    if not labelled and sorted(map(str.casefold, given)) == sorted(map(str.casefold, wanted)):
        return Grade(False, note="the parts are in another order")
    return Grade(
        False, note=wrong[0].note if len(wrong) == 1 else None, settled=any(p.settled for p in wrong)
    )


def _labelled(text: str) -> list[str]:
    """In the order of their labels, which must be the first two or more of a series."""
    found = [(match, (match[1] or match[2] or match[3]).lower()) for match in _LABEL.finditer(text)]
    for series in map(str.split, _SERIES):
        own = [(match, series.index(label)) for match, label in found if label in series]
        if len(own) > 1 and sorted(place for _, place in own) == list(range(len(own))):
            ends = [*(match.start() for match, _ in own[1:]), len(text)]
            parts = {place: text[match.end() : end] for (match, place), end in zip(own, ends, strict=True)}
            texts = [
                parts[place].strip(_AROUND).removesuffix(" and").strip(_AROUND) for place in sorted(parts)
            ]
            return texts if all(texts) else []
    return []


def _in_a_row(alias: str) -> list[str]:
    """Parted by semicolons, or a row of truth values or of numbers. Rising numbers may be a set."""
    parts = [
        part.strip(_AROUND) for part in (alias.split(";") if ";" in alias else _SEPARATORS[1].split(alias))
    ]
    if len(parts) < 2 or not all(parts):
        return []
    if ";" in alias or all(part.casefold() in TRUTH for part in parts):
        return parts
    values = [number.value for number in map(only_quantity, parts) if number and not number.unit]
    return parts if len(values) == len(parts) and any(a > b for a, b in pairwise(values)) else []
