"""Finds the numbers in a text, each with its sign and unit."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from confscreen.grading.numbers.spelled_out import in_digits
from confscreen.grading.text.formulas_as_words import without_latex
from confscreen.grading.text.normalising import fold, key_of, words_of
from confscreen.grading.text.word_lists import FUNCTION_WORDS, MONTHS, UNITS


@dataclass(frozen=True)
class Quantity:
    value: Fraction
    unit: tuple[str, ...]  # the currency, and the words that follow the number
    start: int
    end: int  # of the number, without its unit
    decimals: int
    is_year: bool  # as far as its spelling shows
    is_label: bool  # it names or ranks something, and counts nothing: "Apollo 11", "3rd"


_MONTH = "|".join(MONTHS)
_NUMBER = re.compile(
    # Times, dates, powers and roots hold no number of their own.
    rf"(?<!\d)(?:\d\d?(?::\d\d)+|\d{{1,4}}[/-]\d\d?[/-]\d{{1,4}}|\d\d? (?i:{_MONTH})\b)"
    rf"|(?i:\b(?:{_MONTH}) \d\d?\b)|"
    r"(?:(?<![\w^√/.])|(?<=[a-z]{2})(?=\d\d)|(?<=[\u3040-\ud7af]))"
    r"(?P<sign>(?<![\d)%] )(?<![)%])-|(?i:minus|negative) )?"
    r"(?:(?P<currency>[$€£¥₹]) ?(?P<late_sign>-)?)?"
    r"(?:(?:(?P<whole>\d{1,9}) (?:and )?)?(?P<over>\d{1,30}) ?/ ?(?P<under>0*[1-9]\d{0,29})"
    r"|(?P<digits>(?:[1-9]\d{0,2}(?:(?:,\d{3}){1,9}|(?: \d{3}){1,9})(?!\d)|\d{1,60}|(?=\.\d))"
    r"(?:\.\d{1,60})?))"
    r"(?:(?:[eE]| ?[x× ] {0,2}10\^)(?P<power>[-+]?\d{1,3}))?+(?:(?P<nth>st|nd|rd|th)|(?P<thousands>k\b))?+"
    r"(?!\d|\.\d|[\^√π]|/[\d(√π]|'?s\b(?<=0s)|'s\b)"
)
_NAMED = re.compile(rf"(?:[\w,] [A-Z][A-Za-z]+[ -]|(?i:{_MONTH})(?: \d\d?)?,? )\Z")
_DIGIT = re.compile(r"\d")
# Only in a text's one number, since "3,5" among others may be a list.
_DECIMAL_COMMA = re.compile(r"\A([^\d(\[{]*(?:\d+(?=,\d\d?(?!\d))|0(?=,\d))),(?=\d+\D*\Z)")
_CALCULATOR = re.compile(r"<<[^<>]{0,200}>>")
_LATEX = re.compile(r"[\\^²³⁰¹⁴-⁹]|sqrt|\{,\}")
# A formula, and not two prices
_BETWEEN_DOLLARS = re.compile(r"\$(?![\d.,]+ [a-z]{2})([^$\n]{1,80})\$(?!\d)")
# Where a formula or a side of one opens, a dash is no bullet.
_SPACED_MINUS = re.compile(r"((?:[=({]|\\\[|(?<!\S)\$\$?)\s{0,9})[-−] ")
_MODULUS = re.compile(r"\A\| ?-([\d./]+) ?\|\Z")
# After a number, these are algebra and no unit: "2x", "1-p", "3a^2"
VARIABLE = r"(?:[nxyz]{1,3}|i|[-/](?![dghlms])[a-z]|(?!m)[a-z](?=\^))\b"
_UNIT = re.compile(r"(?:[ /-]?(?:[%°]|[^\W\d_]+(?:\^?[23]\b)?)){0,4}")
_SYMBOLS = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen", "₹": "rupee", "usd": "dollar"}
_SYMBOLS |= {"m": "metre", "g": "gram", "l": "litre", "s": "second", "sec": "second", "min": "minute"}
_SYMBOLS |= {"h": "hour", "hr": "hour", "c": "celsius", "f": "fahrenheit", "k": "kelvin", "sq": "square"}
_SYMBOLS |= {"mph": "mile hour", "kph": "kilometre hour", "ml": "millilitre", "mg": "milligram"}
MEASURES = frozenset(key_of(word) for names in (*UNITS, *_SYMBOLS.values()) for word in names.split())
_ONLY_A_QUANTITY = re.compile(
    r"(?:(?i:about|approximately|around|roughly|in) |[~≈$(]|[a-z] ?= ?)*+(?P<rest>.+?)[$).]*", re.S
)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """The text as `quantities` reads it: without LaTeX or a calculator's notes, and with digits for words."""
    text = _DECIMAL_COMMA.sub(r"\1.", _CALCULATOR.sub("", text))
    text = _MODULUS.sub(r"\1", _SPACED_MINUS.sub(r"\1-", text))
    text = _BETWEEN_DOLLARS.sub(r"\1", without_latex(text) if _LATEX.search(text) else text)
    text = re.sub(r"\b([AB])\.([CD])\.?", r"\1\2", text)  # B.C.
    return in_digits(fold(text).replace("per cent", "percent")).replace(" and a half", " 1/2")


def quantities(text: str) -> list[Quantity]:
    """`text` has been through `plain`."""
    return [_quantity(match) for match in _NUMBER.finditer(text) if match["digits"] or match["over"]]


@lru_cache(maxsize=4096)
def only_quantity(text: str) -> Quantity | None:
    """The number, if a unit is all else that there is. Capitals make a name of it: "12 Angry Men"."""
    if len(text) > 80 or not (_DIGIT.search(text) or any(word.is_number for word in words_of(text))):
        return None
    found = quantities(text := plain(text).strip())
    bare = _ONLY_A_QUANTITY.fullmatch(text) if found else None
    if not bare or len(found) != 1 or found[0].start > bare.start("rest") or found[0].is_label:
        return None
    rest = bare.string[found[0].end : bare.end("rest")]
    words = re.findall(r"[^\W\d_]+", rest)
    is_name = any(len(w) > 2 and w.istitle() and key_of(w.lower()) not in MEASURES for w in words)
    is_unit = (
        _UNIT.fullmatch(rest)
        and FUNCTION_WORDS.isdisjoint(words)
        and not (is_name or re.match(VARIABLE, rest))
    )
    return found[0] if is_unit and not re.match(r"0\d", bare["rest"]) else None


def _quantity(match: re.Match[str]) -> Quantity:
    digits = match["digits"] or ""
    if match["over"]:
        value = int(match["whole"] or 0) + Fraction(int(match["over"]), int(match["under"]))
    else:
        value = Fraction(re.sub("[, ]", "", digits))
    value *= Fraction(10) ** int(match["power"] or (3 if match["thousands"] else 0))
    value *= -1 if match["sign"] or match["late_sign"] else 1
    following = _UNIT.match(match.string, match.end())
    unit = [match["currency"]] if match["currency"] else []
    for word in re.findall(r"[%°]|[^\W\d_]+|[23]", following[0] if following else ""):
        if word in FUNCTION_WORDS:
            break
        word = word.lower()
        unit += [{"2": "square", "3": "cubic"}.get(word, word)] if word not in ("per", "a") else []
    keys = tuple(key_of(name) for word in unit for name in _SYMBOLS.get(word, word).split())
    named = _NAMED.search(match.string, max(0, match.start() - 30), match.start())
    is_year = bool(re.fullmatch(r"1\d{3}|20\d\d", match[0])) and MEASURES.isdisjoint(set(keys[:1]) - {"ad"})
    decimals = len(digits.partition(".")[2])
    return Quantity(value, keys, *match.span(), decimals, is_year, bool(match["nth"] or named))
