"""Turns text into words that can be compared."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from roman import toRoman

from confscreen.grading.numbers.spelled_out import in_digits, numeral
from confscreen.grading.text.formulas_as_words import seal_formulas
from confscreen.grading.text.word_lists import ARTICLES, FUNCTION_WORDS, NEGATIONS, PREPOSITIONS, SHORT_FORMS
from confscreen.reading.sentences import SENTENCE_END


@dataclass(slots=True, eq=False)
class Word:
    """Shared through a cache, so only this module may change one."""

    text: str  # lower case, without accents
    key: str  # equal for "Six" and "6", "colour" and "colors"
    capital: bool
    is_acronym: bool
    gap: str  # what stands between this word and the one before
    sentence: int
    opens_sentence: bool
    in_brackets: bool
    is_function: bool
    article: str = ""  # the one that stood before it
    negated: bool = False

    @property
    def is_number(self) -> bool:
        return self.key[-1].isdigit()

    @property
    def is_initial(self) -> bool:
        return len(self.key) == 1 and "a" <= self.key <= "z"

    @property
    def is_attached(self) -> bool:
        """Whether no punctuation parts it from the word before."""
        return not self.opens_sentence and self.gap.strip() in ("", "-", ".")


_LETTERS = str.maketrans(
    {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ð": "d", "ı": "i", "þ": "th", "Þ": "Th"}
    | {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "’": "'", "‘": "'", "ʻ": "'", "−": "-", "⁄": "/", "*": " "}
)
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0655\u00ad\u200b-\u200f]")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"  # one word per character
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(
    r"(?P<fraction>(?<![\d/])\d{1,2}/\d{1,2}(?![\d/]))|"
    r"(?P<number>(?:(?<![\w.)%-])(?<![\d%] )-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)?)"
    rf"(?P<suffix>(?i:st|nd|rd|th|'?s)(?!{_LETTER}))?"
    # "Non" is part of its word, and a word that lost the space before a name is not: "byAnn".
    r"|(?<![^\W\d])[a-z]{2,20}(?=[A-Z][a-z])"
    rf"|[{_UNSPACED}]|[%&°∀∃∧∨⊃≡]|[Pp]er cent\b|"
    rf"(?i:non[- ]|(?:anti|un|semi|pseudo)-)?{_LETTER}+(?:'{_LETTER}+)*"
    # The sign in C++ or in a blood group
    r"(?:(?:(?<=\b[A-Za-z])|(?<=\bAB))(?:\+\+?|#|-(?!\S))(?!\w))?"
)
_SPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in [
        (r"(?<=..)ies$", "y"),
        (r"(?<=.[sxz])es$|(?<=[cs]h)es$|(?<=...o)es$|(?<=..[^su])s$", ""),
        (r"(?<=...)our", "or"),
        (r"(?<=..[tb])re$", "er"),
        (r"(?<=..[iy])z(?=e|at|ing)", "s"),
        (r"[ao]e(?=..)", "e"),
        (r"sulph", "sulf"),
    ]
]
_RESUMES = frozenset(("but", "however", "rather", "actually", "because", "although", "it", "which", "and"))
_ROMAN = {toRoman(number).lower(): str(number) for number in range(1, 400) if number != 100}
NEGATION_REACH = 3  # words that carry meaning


def fold(text: str) -> str:
    """The text without accents, ligatures and typographic variants."""
    if text.isascii():
        return text.replace("*", " ")
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_LETTERS)


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[Word, ...]:
    """The words of a text, with numbers as numerals, negation marked, and no articles."""
    words = _split(in_digits(fold(seal_formulas(text))))
    _read_numbers(words)
    if not NEGATIONS.isdisjoint(word.text for word in words):
        _mark_negation(words)
    kept = words[:1]
    for before, word in pairwise(words):
        if before.text in ARTICLES and _is_article(before, word):
            word.article, word.gap, word.opens_sentence = kept.pop().text, before.gap, before.opens_sentence
            word.is_function &= not word.capital  # "the Near East"
        kept.append(word)
    return tuple(kept)


@lru_cache(maxsize=16384)
def key_of(text: str) -> str:
    """One spelling for singular and plural, British and American, short and long forms."""
    text = SHORT_FORMS.get(text, text)
    for pattern, spelling in _SPELLINGS:
        text = pattern.sub(spelling, text)
    return text


def _split(text: str) -> list[Word]:
    ends = [stop.end() for stop in SENTENCE_END.finditer(text)]
    words: list[Word] = []
    position = sentence = 0
    for match in _WORD.finditer(text):
        while sentence < len(ends) and ends[sentence] <= match.start():
            sentence += 1
        written, gap = match[0].casefold(), text[position : match.start()]
        if match["number"]:
            decade = "s" if written.endswith("s") else ""
            key = numeral(Decimal(match["number"].replace(",", ""))) + decade
        else:
            written = (
                "not" if written.endswith(("n't", "cannot")) else written.removesuffix("'s").replace("'", "")
            )
            written = written[:-1].replace("-", "").replace(" ", "") + written[-1:]
            key = key_of(written)
        opens = not words or words[-1].sentence != sentence
        aside = "(" in gap.rpartition(")")[2] or (not opens and words[-1].in_brackets and ")" not in gap)
        capital, acronym = match[0][0].isupper(), len(written) > 1 and match[0].isupper()
        function = written in FUNCTION_WORDS or written == "&"
        words.append(Word(written, key, capital, acronym, gap, sentence, opens, aside, function))
        position = match.end()
    return words


def _read_numbers(words: list[Word]) -> None:
    """The words whose meaning as a number or a unit depends on their neighbours."""
    for index, word in enumerate(words):
        before = words[index - 1] if index else None
        if word.text == "m" and before and before.is_number and word.is_attached:
            word.key = key_of("metre")
        elif word.text in _ROMAN and (len(word.text) > 1 or _is_regnal(words, index)):
            word.key, word.is_function = _ROMAN[word.text], False
        elif before and word.gap in ("-", "–") and _ends_year_range(before, words[index : index + 2]):
            word.key = before.key[:2] + word.text


def _ends_year_range(year: Word, rest: list[Word]) -> bool:
    """The 45 of "1939–45", but not the month of "2005-10-24"."""
    written = year.text + "".join(word.gap + word.text for word in rest)
    return bool(re.match(r"(?:1\d|20)\d\d[-–]\d\d(?![-\d])", written)) and rest[0].text > year.text[2:]


def _is_regnal(words: list[Word], index: int) -> bool:
    """Whether a lone I, V or X is a numeral, as in "Henry V", and not a pronoun or an initial."""
    following = words[index + 1] if index + 1 < len(words) else None
    if not words[index].is_attached or (following and following.is_attached and following.capital):
        return False
    return not words[index - 1].is_function and words[index - 1].capital == words[index].capital


def _is_article(word: Word, following: Word) -> bool:
    before_noun = re.match(r" (?![<>=≤≥≠→←!+-]+ )", following.gap) and not following.is_function
    is_letter = word.text == "a" and not (before_noun and (word.opens_sentence or not word.capital))
    return not (following.opens_sentence or is_letter)


def _mark_negation(words: list[Word]) -> None:
    """A negation reaches a few words ahead, within its clause."""
    reach = 0
    for index, word in enumerate(words):
        before = words[index - 1].text if index else ""
        if word.opens_sentence or re.search(r"[,;:()–—]| -|^[\"”]", word.gap) or word.text in _RESUMES:
            reach = 0
        if before == "not" and word.text in ("only", "just", "sure", "certain", "until"):
            reach = 0
        if reach and reach < NEGATION_REACH - 1 and word.text in PREPOSITIONS:
            reach = 0
        word.negated = reach > 0
        amount = word.text == "than" and before in ("more", "less", "fewer", "other")
        in_title = word.capital and not word.opens_sentence and not words[index - 1].is_function
        if word.text in NEGATIONS and not (amount or in_title):
            of_follows = any(following.text == "of" for following in words[index + 1 : index + 2])
            reach = NEGATION_REACH if of_follows or word.text != "instead" else 0
        elif reach and not (word.is_function or word.text == "a"):
            reach -= 1
