"""Calendar dates, which match by their parts and not by their words."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from dateutil.parser import parse

from confscreen.grading.numbers.spelled_out import in_digits
from confscreen.grading.protocol import Grade
from confscreen.grading.text.normalising import fold, words_of
from confscreen.grading.text.word_lists import MONTHS

Date = tuple[int | None, int | None, int | None]  # year, month, day

_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:sept|{'|'.join(month[:3] for month in MONTHS)})\.?)(?![a-z])"
_DAY = r"\d\d?(?:st|nd|rd|th)?(?!\w)"
_WRITTEN = (
    rf"(?:{_DAY}[ -]+(?:of )?{_MONTH}|{_MONTH} *(?:the )?{_DAY})(?:[ ,-]+(?:of |in )?\d{{3,4}})?"
    rf"|{_MONTH}[ ,]+(?:of )?\d{{3,4}}|\d{{4}}(?:[-/]\d\d?){{2}}|(?:\d\d?[-/.]){{2}}\d{{4}}"
)
_DATE = re.compile(rf"\b(?P<denied>not (?:on |in )?|\d\d?–)?(?P<date>{_WRITTEN})", re.I)
_ASKS_YEAR = re.compile(r"\b(?:what|which|the|last|first) year\b", re.I)
_ONLY_A_DATE = re.compile(
    rf"(?:(?:on|in|by|the|(?:\w+day|mon|tues?|wed|thu(?:rs)?|fri|sat|sun)\.?,?) )*(?:{_WRITTEN})\.?", re.I
)


@lru_cache(maxsize=16384)
def is_date(alias: str) -> bool:
    return bool(_ONLY_A_DATE.fullmatch(fold(alias).strip()) and _dates(alias))


def by_date(answer: str, alias: str, question: str) -> Grade:
    """No part may differ. The day or the year may be left out, unless the question asks for it."""
    asked = {word.text for word in words_of(question)}
    required = ("year" in asked, True, not asked.isdisjoint(("day", "date")))
    wanted, given = _dates(alias)[0], _dates(answer)
    years = [
        word.key for word in words_of(answer) if re.fullmatch(r"\d{3,4}", word.text) and not word.negated
    ]
    has_year = str(wanted[0][0]) in years
    if has_year and _ASKS_YEAR.search(question) and not (required[2] or "month" in asked):
        return Grade(True, alias, settled=True)
    for readings in given:
        for pairs in (list(zip(date, right, strict=True)) for date in readings for right in wanted):
            lacks = [must for (part, right), must in zip(pairs, required, strict=True) if right and not part]
            shared = [part == right for part, right in pairs if part and right]
            if len(shared) > 1 and all(shared) and not any(lacks):
                doubts = {
                    "only part of the date was given": lacks,
                    "the day and the month could be read either way": len(readings) != len(wanted),
                    "the answer gives another date first": readings != given[0],
                }
                note = next((doubt for doubt, applies in doubts.items() if applies), None)
                return Grade(True, alias, note, settled=not note)
    if has_year and not any(readings[0][2] for readings in given):
        # People take a year as an answer to a plain "When?".
        rest = [word for word in words_of(answer) if not word.is_function]
        alone = len(rest) == 1 or (
            len(rest) > 5 and not re.search(rf"{wanted[0][0]}[-–/]|(?i:{_MONTH} |[-–]){wanted[0][0]}", answer)
        )
        enough = alone and "when" in asked and not (given or required[2] or "month" in asked)
        return Grade(enough, alias if enough else None, "only the year matched")
    return Grade(False, settled=bool(given or years))


def same_date(first: str, second: str) -> Grade:
    """Of two texts that are dates. Neither may leave out a part that the other has."""
    ours, theirs = _dates(first)[0], _dates(second)[0]
    if len(ours) == len(theirs):  # two dates such as 3/4/2020 are written in one order
        return Grade(ours[0] == theirs[0], settled=True)
    if set(ours) & set(theirs):
        return Grade(True, note="the day and the month could be read either way")
    return Grade(False, settled=True)


def _dates(text: str) -> list[tuple[Date, ...]]:
    found = (
        _readings(match["date"]) for match in _DATE.finditer(in_digits(fold(text))) if not match["denied"]
    )
    return list(filter(None, found))


@lru_cache(maxsize=4096)
def _readings(written: str) -> tuple[Date, ...]:
    """Both orders of a date such as 3/4/2020. A part that follows the parser's default was not written."""
    dates: list[Date] = []
    written = re.sub(r"\b(?:the|in) ", "", written)
    for day_first in (False, True) if re.match(r"\d\d?\W\d", written) else (False,):
        with suppress(ValueError, OverflowError):
            a, b = (parse(written, default=datetime(4 * n, 1, n), dayfirst=day_first) for n in (1, 2))
            dates.append((a.year if a.year == b.year else None, a.month, a.day if a.day == b.day else None))
    return tuple(dict.fromkeys(dates))
