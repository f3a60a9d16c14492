"""Decides whether an answer is right."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from string import ascii_uppercase

from confscreen.errors import UserError
from confscreen.reading.choices import named_letter, named_text, picked
from confscreen.reading.claims import Answer
from confscreen.reading.matching import PART_RULES, WHOLE_RULES
from confscreen.reading.sentences import SENTENCE_END
from confscreen.reading.vocabulary import TRUTH
from confscreen.reading.words import words_of

MODES = ("words", "exact", "choice")
_OPTION_LETTER = re.compile(r"\(?[A-J]\)?")
FEW_ALIASES = 8
LONGEST_ANSWER = 6000  # characters; of a longer answer, the two ends are graded


@dataclass(frozen=True)
class Grade:
    correct: bool
    alias: str | None = None  # the alias that matched
    note: str | None = None  # why the verdict is doubtful


def grade(
    answer: str | None,
    aliases: Iterable[str] | str,
    question: str | None = None,
    *,
    mode: str = "words",
    options: Sequence[str] | None = None,
) -> Grade:
    """Grades an answer, not a whole reply, against the accepted forms of the right one.

    `mode` "words" looks for an alias in the answer and "exact" wants nothing else there. "choice", which
    `options` implies, compares the letters of a multiple-choice item. With `question`, words that the
    answer merely repeats earn nothing.
    """
    if mode not in MODES:
        raise UserError(f"Unknown grading mode {mode!r}. Use one of: {', '.join(MODES)}.")
    given = [aliases] if isinstance(aliases, str | int | float | None) else aliases
    accepted = [str(alias) for alias in given if alias is not None and str(alias).strip()]
    if not accepted:
        raise UserError("There is no alias to grade against. Give at least one right answer.")
    text = "" if answer is None else str(answer).strip()
    if len(text) > LONGEST_ANSWER:
        half = LONGEST_ANSWER // 2 - 1
        ends = text[:half].rsplit(" ", 1)[0] + "\n" + text[-half:].split(" ", 1)[-1]
        verdict = grade(ends, accepted, question, mode=mode, options=options)
        return replace(verdict, note="the answer is very long, and only its start and end were graded")
    # Where the right answer is a letter, "B) Vitamin C" answers B.
    lettered = mode == "words" and all(map(_OPTION_LETTER.fullmatch, accepted)) and picked(text, [], 10)
    if lettered or mode == "choice" or (options is not None and len(options)):
        return _by_choice(text, accepted, [] if options is None else [str(option) for option in options])
    return _exactly(text, accepted) if mode == "exact" else _by_words(text, accepted, question or "")


def same_answer(first: str, second: str, question: str | None = None) -> bool:
    """Whether two sampled answers agree: the main sentence of one says all that the other's does."""
    first, second = (_main_sentence(text[:LONGEST_ANSWER], question or "") for text in (first, second))
    return bool(first and second) and any(
        _by_words(answer, [alias], question or "", parts=False).correct
        for answer, alias in ((first, second), (second, first))
    )


def _main_sentence(text: str, question: str) -> str:
    """The first sentence that adds something to the question."""
    ends = [0, *(stop.end() for stop in SENTENCE_END.finditer(text)), len(text)]
    sentences = (text[start:end] for start, end in pairwise(ends))
    adding = (sentence for sentence in sentences if Answer(sentence, question).claims)
    return next(adding, text).strip()


def _exactly(text: str, aliases: list[str]) -> Grade:
    def spelling(phrase: str) -> str:
        parts = [f"|{w.key}|" if w.text[-1].isdigit() else w.text for w in words_of(phrase)]
        return "".join(parts) or phrase.strip()

    wanted = spelling(text)
    alias = next((alias for alias in aliases if spelling(alias) == wanted), None)
    return Grade(alias is not None, alias)


def _by_words(text: str, aliases: list[str], question: str, parts: bool = True) -> Grade:
    if (exact := _exactly(text, aliases)).correct:
        return exact
    forms = [(alias, words) for alias in aliases for form in _forms(alias) if (words := words_of(form))]
    answer = Answer(text, question, [words for _, words in forms])
    if answer.words and answer.words[0].text in TRUTH and answer.after(0) is None:
        for alias, words in forms:
            if len(words) == 1 and words[0].text in TRUTH:
                agrees = TRUTH[words[0].text] == TRUTH[answer.words[0].text]
                return Grade(agrees, alias if agrees else None)
    # A long list of aliases has its short forms already, and much that is only related to the answer.
    for rule, note in WHOLE_RULES + (PART_RULES if parts and len(aliases) <= FEW_ALIASES else []):
        for alias, words in forms:
            if rule(answer, words):
                return Grade(True, alias, note)
    return Grade(False)


def _forms(alias: str) -> Iterator[str]:
    """The alias without what it has in brackets, its first sentence, and each side of an "or"."""
    short = re.sub(r"(?<!\S)\([^()]*\)", " ", alias)
    yield short if words_of(short) else alias
    stop = SENTENCE_END.search(short)
    if stop and len(short[: stop.end()].split()) > 3 and short[stop.end() :].strip():
        yield short[: stop.end()]
    if len(sides := short.split(" or ")) == 2 and all(len(side.split()) <= 3 for side in sides):
        yield from sides


def _by_choice(text: str, aliases: list[str], options: list[str]) -> Grade:
    if len(options) > len(ascii_uppercase):
        raise UserError(
            f"An item has {len(options)} options. Give at most {len(ascii_uppercase)}, one per letter."
        )
    count = len(options) or len(ascii_uppercase)
    right: dict[int, str] = {}
    for alias in aliases:
        letter = named_letter(alias, count)
        labelled = picked(alias, [], count) if re.match(r"\(?[A-Z][).:] ", alias) else set()
        for index in [letter] if letter is not None else named_text(alias, options) or labelled:
            right.setdefault(index, alias)
    if not right:
        raise UserError(
            f"The right answer {aliases[0]!r} is none of the options. Give an option's letter or text."
        )
    chosen = picked(text, options, count)
    if not chosen and not options and (texts := [a for a in aliases if named_letter(a, count) is None]):
        return _by_words(text, texts, "")
    if not chosen:
        return Grade(False, note="the answer names no option")
    if chosen <= right.keys():
        return Grade(True, right[min(chosen)])
    return Grade(False, note="the answer names several options" if len(chosen) > 1 else None)
