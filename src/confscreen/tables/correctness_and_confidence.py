"""Reading correctness and confidence, from a file's column or from a caller's list alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confscreen.core.scales import BINARY_LABELS, CLASSES
from confscreen.core.units import (
    BINARY,
    CATEGORICAL,
    LOGPROB,
    MIXED,
    PERCENT,
    PROBABILITY,
    SCALE_NAMES,
    SCORE,
    Floats,
    Units,
    hundredths,
    label_key,
    units_named,
)
from confscreen.errors import UnclearError, UserError
from confscreen.stats.terms import Kind
from confscreen.tables.cell_numbers import Entries, Place, Spelling, per_trial, read_entries
from confscreen.tables.table import as_text

# Spreadsheets save TRUE and FALSE in the user's language.
TRUE = ("true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar")
FALSE = ("false", "f", "no", "n", "falsch", "faux", "falso", "onwaar")
RIGHT = (*TRUE, "correct", "right", "pass", "passed", "✓", "✔", "✅")
WRONG = (*FALSE, "incorrect", "not correct", "wrong", "fail", "failed", "✗", "✘", "❌")
NOT_ATTEMPTED = (
    *("not attempted", "notattempted", "unattempted", "no attempt", "not answered", "unanswered"),
    *("abstain", "abstained", "abstention", "refused", "refusal", "declined"),
)

VERDICT_MEANINGS = ((1.0, Spelling.LABEL), (0.0, Spelling.LABEL), (np.nan, Spelling.NOT_ATTEMPTED))
CORRECTNESS_WORDS = {
    word: meaning
    for words, meaning in zip((RIGHT, WRONG, NOT_ATTEMPTED), VERDICT_MEANINGS, strict=True)
    for word in words
}
CONFIDENCE_WORDS = (
    dict.fromkeys((*TRUE, "high"), (1.0, Spelling.LABEL))
    | dict.fromkeys((*FALSE, "low", "nobet"), (0.0, Spelling.LABEL))
    | {label: (value, Spelling.LABEL) for label, value in BINARY_LABELS.items()}
    | {label: (value, Spelling.CLASS) for label, value in CLASSES.items()}
)
STEPS = ("very low", "low", "medium", "mid", "moderate", "high", "very high")
RATING_TOP = 10  # numbers up to this may be steps of a rating rather than percents
ROUNDING = 1e-6  # how far past its end 32-bit arithmetic may carry a probability or its logarithm


@dataclass(frozen=True)
class Confidence:
    values: Floats  # 0–1 unless the kind is SCORE; NaN where missing
    stated: Floats  # the same in the user's units
    units: Units

    @property
    def kind(self) -> Kind:
        return self.units.kind

    @property
    def description(self) -> str:
        return self.units.description


def read_correctness(values: Any, *, place: Place | None = None, missing: Sequence[str] = ()) -> Floats:
    """1 for right, 0 for wrong, and NaN for missing or not attempted."""
    return read_verdicts(values, place=place, missing=missing).numbers


def read_verdicts(
    values: Any, *, place: Place | None = None, missing: Sequence[str] = (), labels: Sequence[str] = ()
) -> Entries:
    """`labels` are a file's own for right, wrong and not attempted, in place of the usual ones."""
    place = place or Place("correct")
    cells = read_entries(values, CORRECTNESS_WORDS, place, missing)
    unknown = ~cells.of(Spelling.MISSING, Spelling.NOT_ATTEMPTED)
    if labels:
        own = read_entries(list(labels), CORRECTNESS_WORDS, place)
        keys = np.array([label_key(as_text(value) or "") for value in cells.given])
        numbers, spellings = np.full(len(keys), np.nan), cells.spellings.copy()
        for label, number, (value, spelling) in zip(labels, own.numbers, VERDICT_MEANINGS, strict=False):
            rows = (cells.numbers == number) if number == number else keys == label_key(label)
            numbers[rows], spellings[rows], unknown[rows] = value, spelling, False
        cells = replace(cells, numbers=numbers, spellings=spellings)
    else:
        unknown &= ~np.isin(cells.numbers, (0, 1)) | cells.of(Spelling.PERCENT)
    if unknown.any():
        other = ", list your labels with --verdicts RIGHT,WRONG, name another column with --correct"
        raise cells.refusal(
            unknown,
            f"which is neither right nor wrong. Use true/false, yes/no or 1/0{other if place.row else ''}, "
            f"or {place.to_skip(cells.shown(unknown))}",
        )
    return cells


def read_flags(values: Any, place: Place) -> NDArray[np.bool_]:
    """True for true, yes or 1, and False for anything else."""
    return np.asarray(read_entries(values, CORRECTNESS_WORDS, place).numbers == 1)


def read_labels(values: Any, name: str) -> list[str | None]:
    """A caller's ids or answers as text, with None for a missing one."""
    return [None if str(value) == "<NA>" else as_text(value) for value in per_trial(values, Place(name))]


def read_confidence(
    values: Any,
    scale: str | None = None,
    *,
    lenient: bool = False,
    place: Place | None = None,
    missing: Sequence[str] = (),
) -> Confidence:
    """Confidence on the given scale, or else on the one that the values plainly have.

    `lenient` is for statistics that use ranks alone: numbers on no plain scale are then a score.
    """
    place = place or Place("confidence")
    units = None if scale is None else units_named(scale)
    if scale is not None and units is None:
        raise UserError(f"{place.scale(scale)} names no scale. Use {SCALE_NAMES}.")
    words = CONFIDENCE_WORDS
    if units and units.labels:
        words = {label: (units.low + step, Spelling.LABEL) for step, label in enumerate(units.labels)}
    cells = read_entries(values, words, place, missing)
    if (unknown := cells.of(Spelling.UNKNOWN)).any():
        raise cells.refusal(
            unknown,
            f"which is no number or known label. List your own labels from lowest to highest, as in "
            f"{place.scale('low,medium,high')}, or {place.to_skip(cells.shown(unknown))}",
            _orders_of(cells),
        )
    if (infinite := np.isinf(cells.numbers)).any():
        raise cells.refusal(
            infinite, f"which is not finite. Correct it, or {place.to_skip(cells.shown(infinite))}"
        )
    return _on_scale(cells, units or _detect(cells, lenient))


def _orders_of(cells: Entries) -> list[str]:
    """The scale that labels such as low, medium and high make."""
    given = {
        label_key(as_text(cells.given[row]) or "")
        for row in np.flatnonzero(~cells.of(Spelling.MISSING)).tolist()
    }
    return [",".join(label for label in STEPS if label in given)] if given <= set(STEPS) else []


def check_group_scale(confidence: Confidence, rows: NDArray[np.intp], group: str, place: Place) -> None:
    """Refuse a group that holds only small numbers in a file that was taken for percents."""
    stated = confidence.stated[rows]
    positive = stated > 0
    if confidence.units is not PERCENT or positive.sum() < 5:
        return
    top = stated[positive].max()
    if top <= 1 or (top <= RATING_TOP and len(np.unique(stated[positive])) > 2):
        remedy = (
            f"Give {place.scale('mixed')} if those are 0–1"
            if top <= 1
            else "Screen it apart if it is a rating"
        )
        raise UnclearError(
            f"{place.at(int(rows[positive.argmax()]))} never exceeds {top:g} for {group}, while other rows "
            f"are on 0–100. {remedy}, or {place.scale('percent')} if all are percents.",
            *map(place.on_scale, ("mixed", "percent") if top <= 1 else ("percent",)),
        )


def _detect(cells: Entries, lenient: bool) -> Units:
    place, plain = cells.place, cells.of(Spelling.NUMBER)
    if cells.of(Spelling.CLASS, Spelling.LABEL).any():
        return _detect_labels(cells)
    numbers = cells.numbers[plain]
    signed = bool(cells.of(Spelling.PERCENT).any())
    if not len(numbers):
        return PERCENT if signed else PROBABILITY
    low, high = numbers.min(), numbers.max()
    slack = 0 if lenient else ROUNDING
    if not signed:
        if np.isin(numbers, (0, 1)).all():
            return BINARY
        if low >= 0 and high <= 1 + slack:
            return PROBABILITY
        if low < 0 and high <= slack:
            return LOGPROB
        if low < 0 and place.row is None:
            # One whole negative number among confidences is how many programs write a missing one.
            if low % 1 == 0 and high <= 100 and (numbers[numbers < 0] == low).all() and len(set(numbers)) > 3:
                raise cells.refusal(
                    cells.numbers == low,
                    f"and no other value is negative. If it stands for a missing one, {place.to_skip('')}. "
                    f"Otherwise give {place.scale('score')}",
                )
            return SCORE
    doubt = _doubt_about_percent(cells)
    if doubt is None:
        return PERCENT
    # A score may lie anywhere, but whole percents beside fractions are two scales.
    above_one = numbers[numbers > 1]
    mixed = low >= 0 and RATING_TOP < high <= 100 and (numbers % 1).any() and not (above_one % 1).any()
    if lenient and not signed and not mixed:
        return SCORE
    raise doubt


def _detect_labels(cells: Entries) -> Units:
    classes, labels = cells.of(Spelling.CLASS), cells.of(Spelling.LABEL)
    others = ~cells.of(Spelling.MISSING)
    others &= ~classes if classes.any() else ~np.isin(cells.numbers, (0, 1))
    if not others.any():
        return CATEGORICAL if classes.any() else BINARY
    rare, common = sorted((others, classes if classes.any() else labels), key=np.sum)
    remedy = (
        "Screen the two kinds apart" if labels.any() else f"Give {cells.place.scale('mixed')} to read both"
    )
    raise cells.refusal(
        rare,
        f"but other values are like {cells.shown(common)!r}. {remedy}, "
        f"or {cells.place.to_skip(cells.shown(rare))}",
        ["mixed"],
    )


def _doubt_about_percent(cells: Entries) -> UserError | None:
    """What speaks against reading the column as percents."""
    place, numbers, plain = cells.place, cells.numbers, cells.of(Spelling.NUMBER)
    if (outside := (numbers < 0) | (numbers > 100)).any():
        return cells.refusal(
            outside,
            f"which is neither a probability nor a percent. Give {place.scale('score')} if only the order "
            f"matters, or a range such as {place.scale('0-1000')}, or {place.to_skip(cells.shown(outside))}",
            ["score"],
        )
    large = (numbers > RATING_TOP) | cells.of(Spelling.PERCENT)
    small, fractions = plain & (numbers > 1) & ~large, plain & (numbers > 0) & (numbers < 1)
    if small.sum() > 9 * large.sum():
        top = numbers[small].max()
        guess = f"{0 if (numbers < 1).any() else 1}-{next(end for end in (5, 7, 10) if top <= end)}"
        return cells.refusal(
            plain & (numbers == top),
            f"and the values may be a rating or low percents. Give the rating's range, such as "
            f"{place.scale(guess)}, or {place.scale('percent')}, "
            f"or {place.scale('score')} if only the order matters",
            [guess, "percent", "score"],
            skip=False,
        )
    # Finely graded percents run on below 1; whole ones do not.
    whole = (numbers[large] % 1 == 0).sum() > 0.9 * large.sum()
    ones = plain & (numbers == 1)
    odd = (
        fractions
        if fractions.sum() > (0 if whole else small.sum())
        else ones & (ones.sum() > 9 * large.sum())
    )
    if odd.any():
        rare, common = sorted((odd, large), key=np.sum)
        return cells.refusal(
            rare,
            f"but other values are like {cells.shown(common)!r}, so 0–1 and 0–100 seem mixed. Give "
            f"{place.scale('mixed')} to read values up to 1 as probabilities, or {place.scale('percent')}",
            ["mixed", "percent"],
            skip=False,
        )
    return None


def _on_scale(cells: Entries, units: Units) -> Confidence:
    stated, signed = cells.numbers.copy(), cells.of(Spelling.PERCENT)
    allowed = [Spelling.MISSING, Spelling.NUMBER]
    if units.kind is Kind.BINARY or units.labels:
        allowed.append(Spelling.LABEL)
    if units in (CATEGORICAL, MIXED):
        allowed.append(Spelling.CLASS)
    if units in (PERCENT, PROBABILITY, MIXED, SCORE):
        allowed.append(Spelling.PERCENT)
    with np.errstate(over="ignore"):  # a huge number is refused below
        if units in (PROBABILITY, MIXED):
            stated[signed] = hundredths(stated[signed])
        values = units.convert(stated)
    wrong = (
        ~cells.of(*allowed)
        | (stated < units.low)
        | (stated > units.high + ROUNDING)
        | (signed & (units is MIXED) & (stated > 1))
    )
    if units.kind is Kind.BINARY:
        wrong |= (stated > 0) & (stated != 1)
    if wrong.any():
        raise cells.refusal(
            wrong,
            f"which is off the scale ({units.description}). Choose a scale other than "
            f"{cells.place.scale(units.name)}, or {cells.place.to_skip(cells.shown(wrong))}",
        )
    if units.kind is not Kind.SCORE:
        values = np.minimum(values, 1)
    return Confidence(values, values if units is MIXED else stated, units)
