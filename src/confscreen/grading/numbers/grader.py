"""The grader for a number, which is compared with the one number that an answer claims."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from confscreen.errors import UserError
from confscreen.grading.numbers.quantities import MEASURES, Quantity, only_quantity, plain, quantities
from confscreen.grading.numbers.spelled_out import MULTIPLES
from confscreen.grading.protocol import Gold, Grade, best_of
from confscreen.grading.text.normalising import words_of
from confscreen.grading.text.word_lists import FRAMING
from confscreen.reading.sentences import ASIDE, sentences

NEAR = Fraction(1, 50)
_VERB = re.compile(r"\b(?:is|are|equals|(?<!to )makes?|gives?) [-$]{0,2}\d")
_BOUND = re.compile(r"(?:(?:more|less|fewer) than|at (?:least|most)|over|under|[<>≤≥]) ?", re.I)
_ROUGH = re.compile(r"\b(?:approx|roughly|about how|(?:about|around) \d)", re.I)
_DENIED = re.compile(r"(?:\bnot|n't|\brather than|\binstead of) (?:be |have |in )?\Z", re.I)
_ALTERNATIVE = re.compile(r"(?: ?[^\W\d]+| ?%)?(?:,? or(?: maybe)? | to | ?[-–] ?|(?P<listed>, ?| and ))")


@dataclass(frozen=True)
class Claim:
    chosen: Quantity | None = None
    rivals: tuple[Quantity, ...] = ()  # the others that could be meant
    hedged: bool = False
    is_history: bool = False  # prose with several years, which marks none as the answer


@dataclass(frozen=True)
class Problem:
    """What a question shows about the number that it wants."""

    keys: frozenset[str]
    given: tuple[Quantity, ...]
    counted: frozenset[str]  # the "seasons" of "How many seasons?"
    multiple: int  # of "How many million?"
    is_rough: bool  # it asks for an estimate
    is_sum: bool  # it gives numbers to calculate with


def by_number(answer: str, gold: Gold) -> Grade:
    wanted = [(alias, number) for alias in gold.aliases if (number := _gold_number(alias))]
    if not wanted:
        raise UserError(f"The right answer {gold.aliases[0][:60]!r} is no number. Use the grading mode auto.")
    task = problem_of(gold.question)
    return best_of([compare(claimed_number(answer, task, number), number, task, a) for a, number in wanted])


def claimed_number(answer: str, task: Problem, like: Quantity | None = None) -> Claim:
    """The number that is new, and of the kind wanted. The value of `like` plays no part."""
    if answer.isalpha() and answer.isupper() and (word := words_of(answer)[:1]) and word[0].is_number:
        answer = word[0].key  # a Roman numeral
    parts = sentences(answer)
    if len(parts) > 1 and (bare := only_quantity(parts[0])):
        return Claim(bare)
    years = bool(like and like.is_year and not (like.unit or task.counted or task.is_sum))
    years = years and (bool(task.keys) or any(number.is_year for number in quantities(plain(answer))))
    claims = list(_claims(parts, task, like, years))
    claims = claims or list(_claims(parts, replace(task, given=()), like, years))
    counting = [c for c in claims if c.chosen and task.counted & set(c.chosen.unit)]
    claim = claims[0] if claims else Claim()
    claim = counting[0] if counting and claim.chosen and claim.chosen.unit else claim
    rivals = tuple(n for c in claims if not c.hedged for n in c.rivals)
    is_history = years and bool(task.keys) and len(re.split(r"\d{4}", answer)[0].split()) > 3
    return claim if claim.hedged else Claim(claim.chosen, rivals, is_history=is_history)


def compare(claim: Claim, wanted: Quantity, task: Problem, alias: str) -> Grade:
    given = claim.chosen
    if given is None:
        return Grade(False)
    rival = any(other.value == wanted.value for other in claim.rivals)
    if claim.hedged:
        is_offered = rival or given.value == wanted.value
        return Grade(False, note="the answer gives several numbers, or a bound" if is_offered else None)
    own, other = set(wanted.unit), set(given.unit)
    # As with words, a unit may be left out, but no other may stand in its place.
    other_unit = own - other and {key for key in other - own if key in MEASURES or key not in task.keys}
    if wanted.value in (given.value, given.value / task.multiple):
        if other_unit:
            return Grade(False, note="the number is right, with another unit")
        return Grade(True, alias, settled=True)
    if not other_unit and (_rounds_to(given, wanted) or _as_share(given) == _as_share(wanted)):
        return Grade(True, alias, "the number is rounded or written otherwise")
    if rival and claim.is_history:
        return Grade(True, alias, "the answer gives another year first")
    if rival:
        return Grade(False, note="the right number stands beside the final one")
    is_close = abs(given.value - wanted.value) <= NEAR * abs(wanted.value)
    if is_close and not wanted.is_year and (not task.is_sum or wanted.value.denominator > 1):
        enough = not (other_unit or task.is_sum) and (task.is_rough or bool(_ROUGH.search(alias)))
        return Grade(enough, alias if enough else None, "the number is close")
    return Grade(False, settled=not other_unit)


@lru_cache(maxsize=1024)
def problem_of(question: str) -> Problem:
    words = words_of(question)
    given = tuple(quantities(plain(question)))
    after_many = [words[i + 1 : i + 3] for i, word in enumerate(words) if word.text == "many"]
    counted = frozenset(w.key for pair in after_many[-1:] for w in pair if not w.is_function)
    scale = re.search(r"\b(?:many|in) (dozen|thousand|[mb]illion)", question)
    multiple = MULTIPLES[scale[1]] if scale else 1
    amounts = [number for number in given if not (number.is_year or number.is_label)]
    several_sentences = bool(words) and words[-1].sentence > 0
    asks_amount = re.search(r"(?i)\bhow (?:many|much|long|far|old)\b|calculate|total|\d ?[+*×/^]", question)
    is_sum = len(amounts) > 1 and (several_sentences or bool(asks_amount))
    keys = frozenset(word.key for word in words)
    return Problem(keys, given, counted, multiple, bool(_ROUGH.search(question)), is_sum)


def _gold_number(alias: str) -> Quantity | None:
    found = quantities(plain(alias))
    return only_quantity(alias) or (found[0] if len(found) == 1 else None)


def _claims(parts: list[str], task: Problem, like: Quantity | None, years: bool) -> Iterator[Claim]:
    """That of each sentence that has one."""
    is_of_fact = years or (bool(task.keys) and not task.is_sum)
    for text in map(plain, parts):
        found = [n for n in quantities(text) if not _DENIED.search(text, max(0, n.start - 20), n.start)]
        found = [n for n in found if n.unit[:2] not in (("percent", "sure"), ("percent", "confident"))]
        found = [n for n in found if years or not (n.is_year and n.is_label)]
        if is_of_fact and (len(found) > 1 or len(text) > 40):  # prose has dates, and repeats the question
            found = [n for n in found if n.is_year == years or task.counted.intersection(n.unit)]
            found = [n for n in found if not _echoes(n, task) or (n.unit[:1] and n.unit[0] in task.counted)]
        if like and like.unit and MEASURES.isdisjoint(like.unit) and len(text) < 40:
            found = [n if n.unit else replace(n, unit=_word_before(text, n)) for n in found]
        if found:
            claim = _in_sentence(text, found, task, like, is_of_fact)
            start = claim.chosen.start if claim.chosen else 0
            yield replace(claim, hedged=True) if _BOUND.fullmatch(text, 0, start) else claim


def _in_sentence(
    text: str, found: list[Quantity], task: Problem, like: Quantity | None, is_of_fact: bool
) -> Claim:
    aside = ASIDE.search(text, found[0].end)
    cut = aside.start() if aside else len(text)
    own_units = set(like.unit if like else ())
    units, kept = task.counted | own_units, found
    for preferred in (
        lambda n: not is_of_fact or not MEASURES.isdisjoint(set(n.unit) & own_units - {"degree"}),
        lambda n: n.start < cut,
        lambda n: not n.is_label,
        lambda n: not _echoes(n, task),
        lambda n: not units.isdisjoint(n.unit),
        lambda n: not (n.start == 0 and n.value == 1),  # "One source says 40"
        lambda n: all(n.value != other.value for other in task.given),
        lambda n: n.start == 0 and not _VERB.search(text),  # "9 points in 40 minutes"
        lambda n: not task.counted and not MEASURES.isdisjoint(n.unit[:1]),
    ):
        kept = list(filter(preferred, kept)) or kept
    chosen = kept[0 if is_of_fact else -1]
    pairs = [(a, b) for a, b in pairwise(found) if chosen in (a, b) and a.value != b.value]
    offered = [n for a, b in pairs if _are_alternatives(text, a, b) for n in (a, b)]
    return Claim(chosen, tuple(offered or (n for n in found if n.start < cut)), bool(offered))


def _word_before(text: str, number: Quantity) -> tuple[str, ...]:
    """What the number is of, where no unit follows: "season 4" is not "4 times"."""
    last = words_of(text[: number.start])[-1:]
    return tuple(word.key for word in last if not (word.is_function or word.text in FRAMING))


def _echoes(number: Quantity, task: Problem) -> bool:
    same = [n for n in task.given if n.value == number.value]
    return any(n.is_year or n.is_label or n.unit[:1] == number.unit[:1] for n in same)


def _are_alternatives(text: str, first: Quantity, second: Quantity) -> bool:
    """Whether two numbers are "5 or 6" or a range, and not one amount in two units."""
    joint = _ALTERNATIVE.fullmatch(text, first.end, second.start)
    if joint and joint["listed"]:
        opens = text[: first.start].lower() in ("", "between ")
        return opens and not (first.unit or text[second.end :].strip(". "))
    return bool(joint) and (not first.unit or first.unit[:1] == second.unit[:1] or not second.unit)


def _rounds_to(given: Quantity, wanted: Quantity) -> bool:
    """Whether a decimal of two places or more is the other rounded: 3.14159 for 3.14, 0.333 for 1/3."""
    pairs = [(wanted, given)] + ([] if wanted.decimals else [(given, wanted)])
    return any(
        a.decimals > 1 and a.value.denominator > 1 and a.value == round(b.value, a.decimals) for a, b in pairs
    )


def _as_share(number: Quantity) -> Fraction:
    return number.value / (100 if number.unit[:1] == ("percent",) else 1)
