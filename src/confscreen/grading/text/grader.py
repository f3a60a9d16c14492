"""Graders for a name or a phrase."""

import re
from collections.abc import Iterator
from functools import lru_cache

from confscreen.grading.protocol import Gold, Grade, best_of
from confscreen.grading.text.answer_words import Answer, Words
from confscreen.grading.text.dates import by_date, is_date
from confscreen.grading.text.loose_match import Overlap
from confscreen.grading.text.normalising import words_of
from confscreen.grading.text.whole_match import initials, whole_phrase
from confscreen.grading.text.word_lists import TRUTH
from confscreen.reading.sentences import sentences

FEW_ALIASES = 8
_REMARK = re.compile(r"([^,]{3,}?)(, (?:in|as|who|which|after|when)| by(?= [A-Z]\w+ [A-Z])) .+")
_IDENTIFIER = re.compile(r"\b[^\W_]{2,}+(?:_[^\W_]+)+")  # one name, of which no part stands for the whole
_FOOTNOTE = re.compile(r"(?<=[a-z]{3})\[\d+\]")


def exactly(answer: str, gold: Gold) -> Grade:
    wanted = _spelling(answer)
    alias = next((alias for alias in gold.aliases if _spelling(alias) == wanted), None)
    return Grade(alias is not None, alias, settled=alias is not None)


def by_words(text: str, gold: Gold, parts: bool = True) -> Grade:
    if (exact := exactly(text, gold)).correct:
        return exact
    text = _IDENTIFIER.sub(lambda name: _unless_foreign(name[0], gold), text)
    grades = [by_date(text, alias, gold.question) for alias in gold.aliases if is_date(alias)]
    phrases = [alias for alias in gold.aliases if not is_date(alias)]
    forms = [(alias, words) for alias in phrases for form in _forms(alias, text) if (words := words_of(form))]
    answer = Answer(text, gold.question, [words for _, words in forms])
    if answer.words and answer.words[0].text in TRUTH and answer.after(0) is None:
        for alias, words in forms:
            if len(words) == 1 and words[0].text in TRUTH:
                agrees = TRUTH[words[0].text] == TRUTH[answer.words[0].text]
                return Grade(agrees, alias if agrees else None, settled=True)
    for alias, words in forms:
        if span := _stands(answer, words):
            grades.append(Grade(True, alias, _doubt(answer, words, *span)))
            if not grades[-1].note:
                break
    if any(grade.correct for grade in grades):
        return best_of(grades)
    # A long list of aliases has its short forms already, and much that is only related to the answer.
    parts = parts and len(gold.aliases) <= FEW_ALIASES
    loose = [(alias, words) for alias, words in forms if not _IDENTIFIER.fullmatch(alias)]
    return best_of([*grades, *(_loosely(answer, alias, words, parts) for alias, words in loose)])


def same_text(first: str, second: str, question: str) -> bool:
    """Whether the main sentence of one says all that the other's does."""
    first, second = (text if is_date(text) else _main_sentence(text, question) for text in (first, second))
    return bool(first and second) and any(
        by_words(answer, Gold((alias,), question), parts=False).correct
        for answer, alias in ((first, second), (second, first))
    )


def _unless_foreign(identifier: str, gold: Gold) -> str:
    """One that no alias has becomes one word, so that `very_urgent` does not hold `urgent`."""
    names = (name for alias in gold.aliases for name in (alias, *_IDENTIFIER.findall(alias)))
    return identifier if _spelling(identifier) in map(_spelling, names) else identifier.replace("_", "")


def _stands(answer: Answer, alias: Words) -> tuple[int, int] | None:
    """Where the alias stands whole. What it has in brackets may go unsaid."""
    short = [word for word in alias if not word.in_brackets] or alias
    span = whole_phrase(answer, short)
    if span and len(short) < len(alias):
        overlap = Overlap(answer, alias)
        ends = ((short[0], span[0]), (short[-1], span[1] - 1))
        return None if any(overlap.is_other(word, index) for word, index in ends) else span
    return span


def _doubt(answer: Answer, alias: Words, start: int, end: int) -> str | None:
    if answer.claims and answer.words[start].sentence > answer.claims[0].sentence:
        return "the alias comes only after another statement"
    around = answer.new([word for word in (answer.before(start), answer.after(end - 1)) if word])
    is_longer = answer.is_bare(alias) and any(word.key not in answer.alias_keys for word in around)
    return "the alias is part of a longer phrase" if is_longer else None


def _loosely(answer: Answer, alias: str, words: Words, parts: bool) -> Grade:
    if initials(answer, words):
        return Grade(True, alias, "only initials matched")
    if answer.starts.isdisjoint(word.key[:5] for word in words if not word.is_function):
        return Grade(False)
    overlap = Overlap(answer, words)
    missing = overlap.left_out()
    if missing == [] and not (overlap.titles and len(overlap.needed) == 1):
        return Grade(True, alias, None if overlap.is_in_order else "the alias matched in another order")
    is_surname = missing == overlap.needed[:-1] and words[-1].capital and not overlap.is_list
    if missing == [] or (missing and (parts or is_surname)):
        return Grade(True, alias, "only part of the alias matched")
    return Grade(False, note="the answer is close to an alias" if overlap.share >= 0.5 else None)


@lru_cache(maxsize=16384)
def _spelling(phrase: str) -> str:
    parts = [f"|{w.key}|" if w.text[-1].isdigit() else w.text for w in words_of(phrase)]
    return "".join(parts) or phrase.strip()


def _main_sentence(text: str, question: str) -> str:
    """The first sentence that adds something to the question."""
    return next((sentence for sentence in sentences(text) if Answer(sentence, question).claims), text)


def _forms(alias: str, answer: str) -> Iterator[str]:
    """The alias, its first sentence, what a remark follows, and each side of an "or"."""
    yield (alias := _FOOTNOTE.sub("", alias))
    if " " in alias and len(several := sentences(alias)) > 1 and len(several[0].split()) > 3:
        yield several[0]
    head = _REMARK.fullmatch(alias)
    if head and f"{head[2]} " not in answer:  # with no other remark in its place
        yield head[1]
    sides = alias.partition(" (")[0].split(" or ")
    if len(sides) == 2 and all(len(side.split()) <= 3 for side in sides):
        yield from sides[:1] if sides[1] in ("more", "less", "older", "later", "so") else sides
