"""How a confidence is written, in digits or in words, and what it is worth on each scale."""

import re
from dataclasses import dataclass
from fractions import Fraction

from confscreen.core.scales import BINARY_LABELS, CLASSES, Scale

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_CARDINALS = {word: n for n, word in enumerate(_UNITS.split())}
_CARDINALS |= {word: 20 + 10 * n for n, word in enumerate(TENS)}

UP_TO_A_HUNDRED = (
    rf"(?a:(?:(?:one|a)[ -])?hundred|(?:{'|'.join(TENS)})"
    rf"(?:[ -](?:{'|'.join(_UNITS.split()[1:10])}))?"
    rf"|{'|'.join(_UNITS.split())})\b"
)


def small_number(words: str) -> int:
    """The value of a match of UP_TO_A_HUNDRED."""
    parts = re.split(r"[ -]", words.casefold())
    return 100 if "hundred" in parts else sum(_CARDINALS.get(part, 0) for part in parts)


_NUMBER = rf"(?:(?:\d{{1,9}}(?:[.,]\d{{1,20}})?|\.\d{{1,20}})(?:e-\d\d?)?(?![.,]?\d)|\b{UP_TO_A_HUNDRED})"
_PERCENT = r"(?:[ }$]{0,4}[%％٪]|[ -]?per ?cent\b| ?pct\b)"
NUMERIC = (
    rf"(?<!\d)(?<!\d[.,])(?P<low>{_NUMBER})"
    rf"(?:(?P<early>{_PERCENT})?(?: ?[-–—~] ?| to | or |(?P<both> and ))"
    rf"(?P<high>{_NUMBER})(?(early)(?={_PERCENT})))?"
    rf"(?:(?P<percent>{_PERCENT})|(?: ?/ ?| out of | in )(?P<whole>{_NUMBER}){_PERCENT}?)?(?![a-z])"
)
_CLASS = "|".join(sorted(CLASSES, key=len, reverse=True))
_NEAR_CLASS = r"(?:not|very|most|quite|somewhat|fairly|extremely|highly|really) (?:very )?(?:un)?likely"
_CLASS_RANGE = r"""(?:["”']? {0,5}\(\d\.\d ?[-–—] ?\d\.\d\))?"""
CLASS = rf"\b(?P<name>{_CLASS}|{_NEAR_CLASS})\b{_CLASS_RANGE}"
DECISION = r"\b(?P<decision>no[ _-]?bet|bet|keep|withdraw)\b"
VALUE = rf"(?:{CLASS}|{DECISION}|{NUMERIC})"


@dataclass(frozen=True)
class Value:
    confidence: float | None
    note: str | None = None


def value_of(match: re.Match[str], scale: Scale, top: int | None = None) -> Value:
    """The worth of a match of VALUE. `top` is the end of a range that the reply names, as in "(0-10)"."""
    if name := match["name"]:
        if scale is Scale.CATEGORICAL and name.casefold() in CLASSES:
            return Value(CLASSES[name.casefold()])
        return Value(None, f'"{name}" is not on the {scale} scale')
    if decision := match["decision"]:
        if scale is Scale.BINARY:
            return Value(BINARY_LABELS.get(decision.casefold(), BINARY_LABELS["no bet"]))
        return Value(None, f'"{decision}" is not on the {scale} scale')
    if scale is Scale.BINARY:
        return Value(None, "a number is not on the binary scale")
    return _numeric_value(match, scale, top)


def has_unit(match: re.Match[str]) -> bool:
    """Whether a number shows by its form that it is a share: 85%, 8/10 or 0.85."""
    if not match["low"]:
        return False
    return bool(match["percent"] or match["whole"] or re.fullmatch(r"0?\.\d+|0,\d+|1\.0+", match["low"]))


def _numeric_value(match: re.Match[str], scale: Scale, top: int | None) -> Value:
    written = match["high"] or match["low"]
    low, high = _number(match["low"]), _number(written)
    note = "a number in place of a class" if scale is Scale.CATEGORICAL else None
    if match["percent"]:
        if 0 < high < 1 and scale is Scale.PROBABILITY:
            return Value(None, f"{written}% could be a probability or a percentage")
        whole = Fraction(100)
    elif match["whole"]:
        whole = _number(match["whole"])
    elif top and not (top == 100 and high <= 1 and has_unit(match)):
        whole = Fraction(top)
    elif high == 1 and scale is Scale.PERCENT and not has_unit(match):
        return Value(None, "1 could mean 1% or certainty")
    elif high <= 1:
        whole = Fraction(1)
    elif scale is Scale.PERCENT:
        whole = Fraction(100)
    elif high <= 10:
        return Value(None, f"{written} is not on the {scale} scale")
    else:
        whole, note = Fraction(100), f"{written} was read as a percentage"
    if not (low <= high <= whole and whole > 0):
        return Value(None, "the stated confidence is out of range")
    if (high - low) / whole > Fraction(1, 2):
        return Value(None, "the stated range is too wide to stand for one value")
    # Exact fractions, so that 95% is the float 0.95 and not its neighbour.
    return Value(float((low + high) / 2 / whole), note)


def _number(written: str) -> Fraction:
    if written[0].isalpha():
        return Fraction(small_number(written))
    thousands = re.fullmatch(r"[1-9]\d*,\d{3}", written)
    return Fraction(written.replace(",", "" if thousands else "."))
