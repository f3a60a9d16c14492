"""English number words."""

import re

UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
UNITS += " sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = {word: n for n, word in enumerate(UNITS.split())}
CARDINALS |= {word: 20 + 10 * n for n, word in enumerate(TENS.split())}

UP_TO_A_HUNDRED = (
    rf"(?:(?:(?:one|a)[ -])?hundred|(?:{TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(UNITS.split()[1:10])}))?"
    rf"|{UNITS.replace(' ', '|')})\b"
)


def small_number(words: str) -> int:
    """The value of a match of UP_TO_A_HUNDRED."""
    parts = re.split(r"[ -]", words.casefold())
    return 100 if "hundred" in parts else sum(CARDINALS.get(part, 0) for part in parts)
