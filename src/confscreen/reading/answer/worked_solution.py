"""Tells a worked solution from a plain answer, and finds its conclusion."""

import re
from itertools import takewhile

from confscreen.reading.confidence.notation import UP_TO_A_HUNDRED
from confscreen.reading.sentences import ASIDE, sentence_spans
from confscreen.reading.trace_and_markup import Span

NOTE = re.compile(r"\(note ?:[^)\n]{0,300}\)?|\bnote ?:(?:[^.\n]|\.(?=\S)){0,300}", re.I)
OPENS_WORKING = re.compile(
    r"\W{0,9}(?:step \d|let(?:['’]s| us| me| \w (?:be|=))(?!\w)"
    r"|first,|first (?:we|I|find|calculate)\b|we (?:need|are given|know)\b"
    r"|(?:in order )?to (?:find|solve|determine|calculate|compute|answer|figure|work)\b"
    r"|here(?:['’]s| is) how)",
    re.I,
)
# No year
_QUANTITY = re.compile(r"(?<![\w.,])(?!(?:1\d|20)\d\d(?![.,]?\d))\d++(?:[.,]\d++)*+(?!st|nd|rd|th)")
_AMOUNT = r"[ $€£\\<-]{0,6}(?:\.?\d|[dt]?frac|sqrt)"
_EQUATION = re.compile(rf"\d[^=\n]{{0,60}}={_AMOUNT}")
# Equations that may themselves be the answer: "x^2 + y^2 = 25", "x = 1, y = 2"
_ALGEBRA = re.compile(r"[a-z]\^|\d[a-z]\b|\b[a-z] ?[-+] ?[a-z]\b|\b[a-z] +=[^=]{1,60}(?:,|and|or) +[a-z] +=")
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_DERIVES = re.compile(
    r"\b(?:so|then|therefore|thus|hence|add(?:s|ing)?|subtract\w*"
    r"|multipl\w+|divid\w+(?! into| up)\b|plus|minus|gives|giving"
    r"|leaves|leaving|left|remain\w*|total|(?:al)?together|in all|makes|now|ends?)\b",
    re.I,
)
_CONCLUDES = re.compile(r"\W{0,9}(?:therefore|thus|hence|so|in (?:conclusion|summary)|consequently)\b", re.I)
_EXPLAINS = re.compile(
    r"\W{0,9}(?:(?:this is|that['’]s) because|here(?:['’]s| is) (?:how|why)|this (?:comes|follows) from"
    r"|(?:to |let['’]s |let me |we can )?(?:double[- ])?(?:check|verify)|verification|I hope|let me know)\b",
    re.I,
)
_REASON = re.compile(r"\W{0,9}(?:because|since|where|indeed)\b", re.I)
_RESULT = re.compile(
    rf"(?:=|>>|≈|\bequals\b)(?={_AMOUNT})(?! *<)"
    r"|\b(?:so|therefore|thus|hence|leaving|for a total of)\b|\bgiv(?:es|ing)(?= (?:us )?\$?\d)",
    re.I,
)
_SUM_IN_WORDS = re.compile(
    r"\D*\b(?:add(?:ing)?|subtract\w*|multiply\w*|(?:divid|doubl)(?:e|ing)) \D*+\d"
    r".*\b(?:get|gives(?: us)?|giving|leaves) (?=\$?-?\d)",
    re.I,
)
_COUNTED = re.compile(r"\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|half|dozen)\b", re.I)
_OTHER_VALUE = re.compile(rf"\b(?<!this )(?<!the )(?<!no ){UP_TO_A_HUNDRED}(?! of)|\\[a-z]{{2}}", re.I)
_ASKS_FOR_SUM = re.compile(r"\bhow (?:many|much|long|far|old)\b|\b(?:calculate|compute|find|total)\b", re.I)
_NAMES_OPTION = re.compile(r"\([A-J]\)|\b[A-J]\)|\b(?i:option|choice) [A-J]\b")
_CONTENT = re.compile(r"\b(?!what|which|many|much|does|there)(?:[a-z]{4,}|\d+)")
STEP = 20  # words
SHORT = 3  # words in an answer that stands before its working


def conclusion(body: str, passage: Span, question: str, numeric: bool = False) -> Span | None:
    """The result of a passage that works its way to one, or None for any other passage."""
    offset = passage[0]
    text = NOTE.sub(lambda note: " " * len(note[0]), body[offset : passage[1]])
    spans = sentence_spans(text)
    sentences = [text[start:end] for start, end in spans]
    if not (_is_working(sentences, question) or (numeric and _may_calculate(sentences, question))):
        return None
    if states_result(sentences[0]):
        return offset + spans[0][0], offset + spans[0][1]
    # What checks or explains a result comes after it, unless the reply then concludes.
    if not _CONCLUDES.match(sentences[-1]):
        first = 2 if OPENS_WORKING.match(text) else 1
        sentences[first:] = takewhile(lambda sentence: not _EXPLAINS.match(sentence), sentences[first:])
    results = [index for index, sentence in enumerate(sentences) if _holds_result(sentence)]
    start, end = spans[results[-1] if results else len(sentences) - 1]
    figure = _QUANTITY.search(text, start, end)
    aside = figure and ASIDE.search(text, figure.end(), end)
    if aside and (numeric or states_result(text[start : aside.start()])):  # "7, since 7 * 6 = 42"
        end = aside.start()
    return offset + _result_start(text, start, end), offset + end


def opens_with_step(text: str, final: bool) -> bool:
    """Whether what follows a label is an equation from which the working goes on."""
    first, *rest = [text[start:end] for start, end in sentence_spans(text)] or [""]
    rest = list(takewhile(lambda sentence: not (_EXPLAINS.match(sentence) or _REASON.match(sentence)), rest))
    if not (rest and _EQUATION.search(first)):
        return False
    is_heading = not final and text.lstrip(" ").startswith("\n")
    if _ALGEBRA.search(first):  # It may be the answer, with remarks on it.
        return is_heading and "=" in rest[0] and not re.search(r"(?<![\\a-z])[a-z]{3}", rest[0], re.I)
    # A line that ends on one of the equation's own figures explains it.
    is_new = set(_QUANTITY.findall(rest[0])[-1:]) - set(_QUANTITY.findall(first))
    if is_heading and is_new and ("=" in rest[0] or _DERIVES.search(rest[0])):
        return True
    result = _QUANTITY.search(first.rpartition("=")[2])
    return result is not None and any(
        result[0] in _QUANTITY.findall(line.rpartition("=")[0]) for line in rest
    )


def without_arithmetic(body: str, span: Span) -> Span:
    """The 7 of "3 + 4 = 7", or of "add 3 and 4 to get 7"."""
    start, end = span
    if in_words := _SUM_IN_WORDS.match(body, start, min(end, start + 200)):
        return in_words.end(), end
    result = re.search(
        r"\d[ )]*+[-+×x*/÷ ][-+×x*/÷ ($\d.,)]*+= ?(?=\$?-?[\d.,]++(?: [a-z ]+)?\Z)", body[start:end][:200]
    )
    plain = result and not re.search(r"[\^\\=]|\d[a-wyz]", body[start : start + result.start() + 1])
    return (start + result.end(), end) if result and plain else span


def is_under_way(text: str, question: str) -> bool:
    """Whether text that was cut off, and that marks no answer, is still working towards one."""
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    if not sentences or states_result(sentences[0]):
        return False
    first = sentences[0]
    if OPENS_WORKING.match(text) or first.rstrip().endswith(":") or re.match(r"A: [\d.]+%?\s+B", text):
        return True
    if _is_word_problem(question) and not _answers_at_once(first, question):
        return True
    if re.search(r"^\(?B[).:] ", question, re.M) and len(first.split()) > 2 * SHORT:
        return not (_NAMES_OPTION.search(first) or re.match(r" *[A-J][.:,] ", first))
    return _is_working(sentences, question) or bool(_EQUATION.search(first))


def states_result(sentence: str) -> bool:
    """Whether it is a number or an option and little else, as "18 eggs." is."""
    opens = re.match(r"\W{0,4}(?:\d[^=≈:]*\Z|[A-J](?:[).]|\s*\Z))", sentence.strip())
    return bool(opens) and len(sentence.split(maxsplit=SHORT)) <= SHORT


def _holds_result(sentence: str) -> bool:
    values = (_QUANTITY, _YEAR, _COUNTED, _NAMES_OPTION, _OTHER_VALUE)
    return bool(_CONCLUDES.match(sentence)) or any(value.search(sentence) for value in values)


def _is_working(sentences: list[str], question: str) -> bool:
    if len(sentences) < 2:
        is_sum = any(_EQUATION.search(sentence) and not _ALGEBRA.search(sentence) for sentence in sentences)
        return is_sum and _is_word_problem(question)
    if _answers_at_once(sentences[0], question):
        return False
    if any(_EQUATION.search(sentence) for sentence in sentences if "=" in sentence):
        return True
    names_option = len(sentences) > 2 and _NAMES_OPTION.search(sentences[-1])
    if _CONCLUDES.match(sentences[-1]) and (names_option or OPENS_WORKING.match(sentences[0])):
        return True
    counted = [sentence for sentence in sentences if _QUANTITY.search(sentence)]
    if len(counted) < 2:
        return False
    if _is_word_problem(question) or OPENS_WORKING.match(sentences[0]):
        return True
    # After the answer to a question of fact, figures are background.
    may_be_sum = not question or (_ASKS_FOR_SUM.search(question) and _quantities(question))
    of_fact = not may_be_sum or any(map(_YEAR.search, sentences))
    # A step of working is short, and most steps hold a number.
    dense = 2 * sum(len(sentence.split(maxsplit=STEP)) <= STEP for sentence in counted) > len(sentences)
    return not of_fact and dense and any(_DERIVES.search(sentence) for sentence in counted[1:])


def _may_calculate(sentences: list[str], question: str) -> bool:
    """Whether figures lead up to a number that is wanted. In an answer of fact, they follow it."""
    if not sentences or (_answers_at_once(sentences[0], question) and not _CONCLUDES.match(sentences[-1])):
        return False
    if any(re.search("[=≈]", sentence) for sentence in sentences):
        return True
    return (_is_word_problem(question) or not question) and not any(map(_YEAR.search, sentences))


def _answers_at_once(sentence: str, question: str) -> bool:
    """Whether an opening sentence repeats most of a one-sentence question, as a direct answer does."""
    asked = set(_CONTENT.findall(question.lower()))
    if len(asked) < 2 or "=" in sentence or OPENS_WORKING.match(sentence) or _is_story(question):
        return False
    return len(asked.intersection(_CONTENT.findall(sentence.lower()))) >= 0.6 * len(asked)


def _is_word_problem(question: str) -> bool:
    return _quantities(question) >= (1 if _is_story(question) else 2) and bool(_ASKS_FOR_SUM.search(question))


def _is_story(question: str) -> bool:
    return bool(re.search(r"[\w%)]\. +[A-Z]|, (?:how|what) ", question))


def _quantities(question: str) -> int:
    return len(_QUANTITY.findall(question)) + len(_COUNTED.findall(question))


def _result_start(text: str, start: int, end: int) -> int:
    """After the last "=" or "so" that stands between two numbers."""
    digits = [digit.start() for digit in re.finditer(r"\d", text[start:end])]
    links = list(_RESULT.finditer(text, start + digits[0], start + digits[-1] + 1)) if digits else []
    return links[-1].end() if links else start
