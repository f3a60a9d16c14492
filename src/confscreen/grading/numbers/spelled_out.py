"""Rewrites numbers that are spelled in words as digits."""

import re
from decimal import Decimal
from functools import lru_cache
from itertools import groupby

from text_to_num import alpha2digit

_TOKEN = re.compile(
    # In "no one", "one of them" and "a 5 second wait", the word is no number.
    r"(?i:(?:no|the|any|each|this|which)[ -]one\b(?![ -](?:hundred|thousand|\w+illion))"
    r"|one (?:of|that|who|can|cannot|could|might|may|must|never|would)\b"
    r"|(?:\d+|per)[ -]second\b)|[^\W\d]+[ -]?|\d+|\W+"
)
MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 10**3}
MULTIPLES |= {"million": 10**6, "billion": 10**9, "trillion": 10**12}
_MULTIPLE = re.compile(
    rf"(?<![\w.,])(\d{{1,12}}(?:,\d{{3}})*+(?:\.\d{{1,9}})?|a(?= dozen)) ((?a:{'|'.join(MULTIPLES)}))\b", re.I
)
_LEFT_OVER = [
    (r"^(1[3-9]|20) (\d\d)\b", r"\1\2"),  # "nineteen eighty-four"
    (r"\b(\d+)[ -]2nd", r"\1 second"),
    (r"\b(\d+)[ -]half", r"\1/2"),
    (r"\b(\d)[ -](\d+)(?:rd|th)s?", r"\1/\2"),
    (r"(?:minus|negative) (?=\d)", "-"),
]


def in_digits(text: str) -> str:
    tokens = _TOKEN.findall(_MULTIPLE.sub(_multiplied, text))
    text = "".join(
        _run("".join(run)) if spelled else "".join(run) for spelled, run in groupby(tokens, _spells)
    )
    return _MULTIPLE.sub(_multiplied, text) if "dozen" in text or "trillion" in text else text


def numeral(number: Decimal) -> str:
    digits = f"{number:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


@lru_cache(maxsize=65536)
def _spells(token: str) -> bool:
    """Whether a word can be part of a number. Only such runs go to the library, which is slow on prose."""
    word = token.rstrip(" -").lower()
    links = word in ("and", "point", "half", "minus", "negative")
    return links or (word.isalpha() and alpha2digit(word, "en", 0) != word)


@lru_cache(maxsize=4096)
def _run(words: str) -> str:
    bare = words.rstrip(" -")
    digits: str = alpha2digit(bare.lower(), "en", 0)
    if digits == bare.lower():
        return words
    for pattern, joined in _LEFT_OVER:
        digits = re.sub(pattern, joined, digits)
    return digits + words[len(bare) :]


def _multiplied(match: re.Match[str]) -> str:
    count = Decimal(match[1].replace(",", "") if match[1][0].isdigit() else 1)
    return numeral(count * MULTIPLES[match[2].lower()])
