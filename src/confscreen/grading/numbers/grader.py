"""The grader for a number, which is compared with the final answer alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from confscreen.errors import UserError
from confscreen.grading.finals import gold_answer, marked_answer
from confscreen.grading.numbers.quantities import MEASURES, Quantity, only_quantity, plain, quantities
from confscreen.grading.numbers.spelled_out import MULTIPLES
from confscreen.grading.protocol import Gold, Grade, best_of
from confscreen.grading.text.normalising import sentences, words_of
from confscreen.grading.text.word_lists import FRAMING

NEAR = Fraction(1, 50)
_SUM = re.compile(r"[\d)] ?[a-z ]{0,20}= ?[-$]{0,2}\d")
_CONCLUDES = re.compile(
    r"[=≈]|(?i:(?:^|, |and )so\b|\b(?:therefore|thus|hence|equals|leaving|total of)\b|, giving)"
)
_REASON = re.compile(
    r"\b(?:because|since|given that|as there|(?:al)?though)\b|, (?:which|with|including)\b(?![^=]{0,80}=)| \("
)
_EXPLAINS = re.compile(
    r"(?:(?:This|That) is |That's )?because\b|Note\b|Check\b|Confidence\b|[^=]{0,40}(?:\d+, ){3}", re.I
)
_LIST_MARK = re.compile(r"^ {0,9}\d\d?[.)] (?=\S)", re.M)
_BOUND = re.compile(r"(?:(?:more|less|fewer) than|at (?:least|most)|over|under|[<>≤≥]) ?", re.I)
_ROUGH = re.compile(r"\b(?:approx|roughly|about how|(?:about|around) \d)", re.I)
_DENIED = re.compile(r"(?:\bnot|n't|\brather than|\binstead of) (?:be |have |in )?\Z", re.I)
_ALTERNATIVE = re.compile(r"(?: ?[^\W\d]+| ?%)?(?:,? or(?: maybe)? | to | ?[-–] ?|(?P<listed>, ?| and ))")


@dataclass(frozen=True)
class Final:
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
    task = task_of(gold.question)
    return best_of([compare(final_number(answer, task, number), number, task, a) for a, number in wanted])


def final_number(answer: str, task: Problem, like: Quantity | None = None) -> Final:
    """Working ends with its answer, and other prose opens with it. The value of `like` plays no part."""
    if answer.isalpha() and answer.isupper() and (word := words_of(answer)[:1]) and word[0].is_number:
        answer = word[0].key  # a Roman numeral
    marked = marked_answer(answer)
    if marked and re.search(r"\d", plain(marked)):
        return next(_finals(_steps(marked), task, like, worked=True), Final())
    steps = _steps(answer)
    if len(steps) > 1 and (bare := only_quantity(steps[0])):
        return Final(bare)
    calculates = task.is_sum or bool(_SUM.search(answer))
    years = bool(like and like.is_year and not (like.unit or task.counted or calculates))
    if years or (task.keys and not calculates):
        finals = list(_finals(steps, task, like, worked=False, years=years))
        finals = finals or list(_finals(steps, replace(task, given=()), like, worked=False, years=years))
        counting = [f for f in finals if f.chosen and task.counted & set(f.chosen.unit)]
        final = finals[0] if finals else Final()
        final = counting[0] if counting and final.chosen and final.chosen.unit else final
        rivals = tuple(n for f in finals if not f.hedged for n in f.rivals)
        is_history = years and bool(task.keys) and len(re.split(r"\d{4}", answer)[0].split()) > 3
        return final if final.hedged else Final(final.chosen, rivals, is_history=is_history)
    # What looks like working may be prose that opens with its answer, which leaves a doubt.
    opening = next(
        _finals([step for step in steps[:1] if "=" not in step], task, like, worked=False), Final()
    )
    steps = [step for step in steps if not _EXPLAINS.match(step)] or steps
    final = next(_finals(steps[::-1], task, like, worked=True), Final())
    return final if final.hedged else replace(final, rivals=(*final.rivals, *opening.rivals))


def compare(final: Final, wanted: Quantity, task: Problem, alias: str) -> Grade:
    given = final.chosen
    if given is None:
        return Grade(False)
    rival = any(other.value == wanted.value for other in final.rivals)
    if final.hedged:
        is_offered = rival or given.value == wanted.value
        return Grade(False, note="the answer gives several numbers, or a bound" if is_offered else None)
    own, other = set(wanted.unit), set(given.unit)
    # As with words, a unit may be left out, but no other may stand in its place.
    other_unit = own - other and {key for key in other - own if key in MEASURES or key not in task.keys}
    if wanted.value in (given.value, given.value / task.multiple):
        return (
            Grade(False, note="the number is right, with another unit")
            if other_unit
            else Grade(True, alias, settled=True)
        )
    if not other_unit and (_rounds_to(given, wanted) or _as_share(given) == _as_share(wanted)):
        return Grade(True, alias, "the number is rounded or written otherwise")
    if rival and final.is_history:
        return Grade(True, alias, "the answer gives another year first")
    if rival:
        return Grade(False, note="the right number stands beside the final one")
    is_close = abs(given.value - wanted.value) <= NEAR * abs(wanted.value)
    if is_close and not wanted.is_year and (not task.is_sum or wanted.value.denominator > 1):
        enough = not (other_unit or task.is_sum) and (task.is_rough or bool(_ROUGH.search(alias)))
        return Grade(enough, alias if enough else None, "the number is close")
    return Grade(False, settled=not other_unit)


@lru_cache(maxsize=1024)
def task_of(question: str) -> Problem:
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
    return Problem(
        frozenset(word.key for word in words), given, counted, multiple, bool(_ROUGH.search(question)), is_sum
    )


def _gold_number(alias: str) -> Quantity | None:
    text = gold_answer(alias)
    found = quantities(plain(text))
    return only_quantity(text) or (found[0] if len(found) == 1 else None)


def _steps(text: str) -> list[str]:
    text = _LIST_MARK.sub("", text) if "\n" in text and len(_LIST_MARK.findall(text)) > 1 else text
    return sentences(text)


def _finals(
    steps: list[str], task: Problem, like: Quantity | None, worked: bool, years: bool = False
) -> Iterator[Final]:
    """The answer of each sentence that has one."""
    for text in map(plain, steps):
        found = [n for n in quantities(text) if not _DENIED.search(text, max(0, n.start - 20), n.start)]
        found = [n for n in found if n.unit[:2] not in (("percent", "sure"), ("percent", "confident"))]
        found = [n for n in found if years or not (n.is_year and n.is_label)]
        if not worked and (len(found) > 1 or len(text) > 40):  # prose has dates, and repeats the question
            found = [n for n in found if n.is_year == years or task.counted.intersection(n.unit)]
            found = [n for n in found if not _echoes(n, task) or (n.unit[:1] and n.unit[0] in task.counted)]
        if like and like.unit and MEASURES.isdisjoint(like.unit) and len(text) < 40:
            found = [n if n.unit else replace(n, unit=_word_before(text, n)) for n in found]
        if found:
            final = _in_sentence(text, found, task, like, worked)
            start = final.chosen.start if final.chosen else 0
            yield replace(final, hedged=True) if _BOUND.fullmatch(text, 0, start) else final


def _in_sentence(
    text: str, found: list[Quantity], task: Problem, like: Quantity | None, worked: bool
) -> Final:
    if len(found) < 2:
        return Final(found[0], (found[0],))
    reason = _REASON.search(text, found[0].end)
    is_aside = reason and reason[0] == " (" and _CONCLUDES.search(text.rpartition(")")[2])
    cut = reason.start() if reason and not is_aside else len(text)
    turn = max((cue.end() for cue in _CONCLUDES.finditer(text, 0, cut)), default=0)
    units = task.counted | set(like.unit if like else ())
    result = next((n for n in found if n.start >= turn and text[turn - 1 : turn] in ("=", "≈")), None)
    kept = found
    for preferred in (
        lambda n: (
            worked or not MEASURES.isdisjoint(set(n.unit) & set(like.unit if like else ()) - {"degree"})
        ),
        lambda n: n.start < cut,
        lambda n: n.start >= turn,
        lambda n: n is result,
        lambda n: not n.is_label,
        lambda n: not _echoes(n, task),
        lambda n: not units.isdisjoint(n.unit),
        lambda n: not (n.start == 0 and n.value == 1),  # "One source says 40"
        lambda n: all(n.value != other.value for other in task.given),
        lambda n: not task.counted and not MEASURES.isdisjoint(n.unit[:1]),
    ):
        kept = list(filter(preferred, kept)) or kept
    chosen = kept[-1 if worked else 0]
    pairs = [
        (a, b) for a, b in pairwise(found) if chosen in (a, b) and a.value != b.value and a.start >= turn
    ]
    offered = [n for a, b in pairs if _are_alternatives(text, a, b) for n in (a, b)]
    return Final(chosen, tuple(offered or (n for n in found if turn <= n.start < cut)), bool(offered))


def _word_before(text: str, number: Quantity) -> tuple[str, ...]:
    """What the number is of, where no unit follows: "season 4" is not "4 times"."""
    return tuple(
        w.key for w in words_of(text[: number.start])[-1:] if not (w.is_function or w.text in FRAMING)
    )


def _echoes(number: Quantity, task: Problem) -> bool:
    return any(
        number.value == n.value and (n.is_year or n.is_label or number.unit[:1] == n.unit[:1])
        for n in task.given
    )


def _are_alternatives(text: str, first: Quantity, second: Quantity) -> bool:
    """Whether two numbers are "5 or 6" or a range, and not one amount in two units."""
    joint = _ALTERNATIVE.fullmatch(text, first.end, second.start)
    if joint and joint["listed"]:
        return (
            text[: first.start].lower() in ("", "between ")
            and not text[second.end :].strip(". ")
            and not first.unit
        )
    return bool(joint) and (not first.unit or first.unit[:1] == second.unit[:1] or not second.unit)


def _rounds_to(given: Quantity, wanted: Quantity) -> bool:
    """Whether a decimal of two places or more is the other rounded: 3.14159 for 3.14, 0.333 for 1/3."""
    pairs = [(wanted, given)] + ([] if wanted.decimals else [(given, wanted)])
    return any(
        a.decimals > 1 and a.value.denominator > 1 and a.value == round(b.value, a.decimals) for a, b in pairs
    )


def _as_share(number: Quantity) -> Fraction:
    return number.value / (100 if number.unit[:1] == ("percent",) else 1)
