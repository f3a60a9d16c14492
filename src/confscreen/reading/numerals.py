"""English number words and Roman numerals."""

import re
from collections.abc import Sequence

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NTH = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
CARDINALS = {word: n for n, word in enumerate(_UNITS.split())}
CARDINALS |= {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}
ORDINALS = {word: n for n, word in enumerate(_NTH.split())}
ORDINALS |= {word[:-1] + "ieth": CARDINALS[word] for word in _TENS.split()}
MULTIPLES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
ROMAN = {
    tens + unit: 10 * t + n
    for t, tens in enumerate(["", "x", "xx", "xxx", "xl", "l", "lx"])
    for n, unit in enumerate(["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"])
    if tens + unit not in ("", "l")
}

UP_TO_A_HUNDRED = (
    rf"(?a:(?:(?:one|a)[ -])?hundred|(?:{'|'.join(_TENS.split())})"
    rf"(?:[ -](?:{'|'.join(_UNITS.split()[1:10])}))?"
    rf"|{'|'.join(_UNITS.split())})\b"
)


def small_number(words: str) -> int:
    """The value of a match of UP_TO_A_HUNDRED."""
    parts = re.split(r"[ -]", words.casefold())
    return 100 if "hundred" in parts else sum(CARDINALS.get(part, 0) for part in parts)


def leading_number(words: Sequence[str]) -> tuple[int, int]:
    """The number that lower-case `words` open with, and how many of them spell it (0 if none)."""
    total = group = used = 0
    room = 100  # the next small number must be below this
    largest = 10**15  # and the next multiple below this
    for index, word in enumerate(words):
        small = CARDINALS.get(word, ORDINALS.get(word))
        multiple = MULTIPLES.get(word)
        if small is not None and small < room and not (word == "second" and group % 100 == 0 and used):
            group, room = group + small, 10 if small >= 20 else 0
        elif small is not None and index == 1 and 13 <= group <= 20 and small >= 10:
            group, room = group * 100 + small, 10 if small >= 20 else 0  # "nineteen eighty-four"
        elif multiple and multiple <= 100 and group < 100:
            group, room = (group or 1) * multiple, 100
        elif multiple and 100 < multiple < largest:
            total, group, room, largest = total + (group or 1) * multiple, 0, 100, multiple
        elif word == "and" and index and words[index - 1] in MULTIPLES:
            continue
        else:
            break
        used = index + 1
        if word in ORDINALS:
            break
    return total + group, used
