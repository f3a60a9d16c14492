"""A promise, and the one sentence that states it."""

from dataclasses import dataclass, field
from math import nan

UNLABELLED = (
    "answers have no label, and count as wrong. Label them or, if the labelled rows are a random sample, "
    "give --unlabelled random."
)
PASSED_OVER = "rows of the sheets were passed over, and count as wrong. Label them."
PEOPLE = "people's labels"


@dataclass(frozen=True)
class Basis:
    """What a promise rests on, beside the counts."""

    labels: str = "the given labels"  # whose they are
    passages: int | None = None  # where they were too few to speak for others
    look: int = 1
    step: int = 1  # of that look's planned `steps`
    steps: int = 1


def promise_sentence(risk: float, delta: float, basis: Basis | None) -> str:
    """A policy of format 1 has no basis."""
    sentence = f"at most {100 * risk:g}% of answers wrong, with {100 * (1 - delta):g}% confidence"
    if basis is None:
        return sentence
    traffic = "on traffic like these rows"
    if basis.passages:
        own = (
            f"these {basis.passages} passages or clusters"
            if basis.passages > 1
            else "this passage or cluster"
        )
        traffic = f"on questions from {own} alone"
    return f"{sentence}, {traffic}, by {basis.labels}"


def blank_sentence(blank: float, basis: Basis) -> str:
    return f"{blank:,.0f} {PASSED_OVER if basis.labels == PEOPLE else UNLABELLED}" if blank else ""


def differing_sentence(share: float) -> str:
    return f"People and the other labels disagree on {share:.1%} of the reviewed answers that it gives."


NO_TESTED_LABELS = (
    "Nothing is certified yet, since the first labels only aim. "
    "Draw a further sheet with `review`, or fill in and save the one that you drew."
)


def owed_sentence(owed: int) -> str:
    return (
        f"Rows were added since a sheet was drawn, so nothing is certified until {owed:,} more have a label. "
        "Fill every sheet to its end, and draw the rest with `review`."
    )


def look_sentence(basis: Basis) -> str:
    """Empty at the end of a first look."""
    where = [f"step {basis.step} of {basis.steps}"] if basis.step < basis.steps else []
    if basis.look > 1:
        where.append(f"look {basis.look} at a changing set of items")
    return f"This is {' in '.join(where)}, so the test is stricter." if where else ""


@dataclass(frozen=True)
class Abstention:
    """Answer when confidence ≥ `threshold`: with probability 1 − `delta`, at most `risk` of those are wrong.

    That holds for traffic like these rows. `threshold` is None where no threshold can promise it.
    Where `lower_is_surer`, answer when the signal is ≤ `threshold`.
    """

    threshold: float | None
    coverage: float  # the share of the rows that are answered, with a label or without
    risk: float
    delta: float
    n: int  # the rows that certify
    n_answered: int = 0
    error: float = nan  # observed among the answered
    error_high: float = nan  # its exact upper bound at this threshold's share of delta; at most `risk`
    reason: str = ""
    lower_is_surer: bool = False
    label: str = ""  # the threshold as a short decimal that answers the same rows
    answers_all: bool = False  # that have a value
    labels_differ: float | None = None  # the share of reviewed answers where people and other labels differ
    n_clusters: int = 0  # among the `n` rows
    n_unlabelled: int = 0  # answers that count as wrong; of all answers, where there is no threshold
    basis: Basis = field(default_factory=Basis)


@dataclass(frozen=True)
class Menu:
    """Any one of `offers` may be picked after seeing them all."""

    asked: Abstention  # at the risk that the user asked for
    offers: tuple[Abstention, ...]  # each has a threshold; by rising risk, with `asked` if it has one
    lowest_risk: float | None  # the first offer's
    more_items: int | None  # roughly, for `asked` to get a threshold; None if it has one or none is in sight
    reason: str
    error_without_abstaining: float = nan
    tests: int = 0  # of thresholds, for all the risks
