"""Where a sentence ends."""

import re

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
