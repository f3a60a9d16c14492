"""A probability for each option: the answer that they give, and its share."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from confscreen.config.items_and_imports import Roles
from confscreen.core.units import PROBABILITY, Floats, label_key
from confscreen.errors import UnclearError, UserError
from confscreen.grading.protocol import Grade
from confscreen.ingest.gold_columns import Texts, option_places, read_options
from confscreen.ingest.results.values.confidence import Measured, split_scale
from confscreen.ingest.results.values.stored_replies import number_list
from confscreen.ingest.to_trials import Answers
from confscreen.reading.result import Reading, Status
from confscreen.signals.option_probability import OPTION
from confscreen.tables.cell_numbers import Place, Spelling, read_entries
from confscreen.tables.correctness_and_confidence import read_confidence, read_flags
from confscreen.tables.json_paths import structured
from confscreen.tables.table import Table, as_text, listed, name_words

SCALES = {
    "probability": "probability",
    "percent": "probability, from a percent",
    "logprob": "share, by the softmax",
    "score": "share of the options' sum",
}
ROUNDING = 0.025  # by which probabilities that were rounded may miss a sum of 1


@dataclass(frozen=True)
class Weighed:
    """For each row of the file."""

    measured: Measured
    answers: list[str | None]
    right: list[bool | None]  # all None where the file has its own verdicts
    scales: dict[str, str]  # what the whole file settled, which a policy's one record cannot

    def graded(self, rows: list[int]) -> Answers:
        answers = [self.answers[row] for row in rows]
        readings = [
            Reading(a, None, Status.SUCCESS if a else Status.NO_ANSWER, gradable=bool(a)) for a in answers
        ]
        right = (self.right[row] for row in rows)
        return Answers(readings, [None if own is None else Grade(own, settled=True) for own in right])


def weigh(table: Table, roles: Roles) -> Weighed:
    """The likeliest option is the answer, unless the file gives one."""
    first, scale = split_scale(table, roles.probabilities[0])
    roles = roles.but(probabilities=(first, *roles.probabilities[1:]))
    cell, scales = structured(table.first(first)), {}
    if roles.probabilities[1:] or cell is None or isinstance(cell, list | dict):
        options, values = (_from_columns if roles.probabilities[1:] else _from_lists)(table, roles)
        scale = scale or _scale_of(table, roles, values)
        if scale not in SCALES:
            raise UserError(f"Probabilities cannot be on the scale {scale}. Use one of: {listed(SCALES)}.")
        shares, how = _as_shares(table, first, values, scale), SCALES[scale]
    else:
        stated = None if any("=" not in column for column in roles.confidence) else roles.scale
        read = read_confidence(
            table.values(first), stated, place=Place(first, table.where), missing=roles.missing
        )
        scales["scale"] = stated or ("percent" if (read.stated > 1).any() else "probability")
        (options, shares, scale), how = _two_classes(table, roles, read.values, scale), SCALES["probability"]
    scales["probabilities"] = scale  # or, of one column for two classes, the class whose probability it is
    picks = [int(np.nanargmax(own)) if np.isfinite(own).any() else None for own in shares]
    if roles.answer:
        picks, start = _places(table, roles, roles.answer, options)
        scales |= {} if start is None else {"numbered_from": str(start)}
    chosen = np.array([np.nan if p is None else own[p] for p, own in zip(picks, shares, strict=True)])
    right: list[bool | None] = [None] * len(table)
    if roles.gold and not roles.verdict:
        gold, _ = _places(table, roles, roles.gold[0], options)
        right = [None if None in pair else pair[0] == pair[1] for pair in zip(picks, gold, strict=True)]
    signal = OPTION.signal(PROBABILITY, format=f"the answer's {how}")
    answers = [None if pick is None else own[pick] for pick, own in zip(picks, options, strict=True)]
    return Weighed(Measured(listed(roles.probabilities), signal, chosen), answers, right, scales)


def _places(
    table: Table, roles: Roles, column: str, options: list[Texts]
) -> tuple[list[int | None], int | None]:
    """A few answers may be none of the options, but no gold one."""
    texts = table.texts(column)
    places, start = option_places(table, column, options, roles.numbered_from)
    strays = [row for row, text in enumerate(texts) if text and options[row] and places[row] is None]
    if strays and (column != roles.answer or 2 * len(strays) > len(table)):
        raise UserError(
            f"{table.where(strays[0])}: {column} {texts[strays[0]]!r:.60} is none of the options "
            f"({listed(options[strays[0]])}). Give its letter or number, or name the --options."
        )
    return places, start


def _from_columns(table: Table, roles: Roles) -> tuple[list[Texts], list[Floats]]:
    """A column is empty where an item has fewer options."""
    cells = [
        read_entries(table.values(c), {}, Place(c, table.where), roles.missing) for c in roles.probabilities
    ]
    for own in cells:
        if (unknown := own.of(Spelling.UNKNOWN)).any():
            raise own.refusal(unknown, "which is no number")
    names = _differing_parts(roles.probabilities)
    lettered = [name.upper() for name in names] == list(ascii_uppercase[: len(names)])
    options = [own[: len(names)] if own and lettered else names for own in read_options(table, roles.options)]
    values = np.array([own.numbers for own in cells]).T
    return options, [own[: len(texts)] for own, texts in zip(values, options, strict=True)]


def _from_lists(table: Table, roles: Roles) -> tuple[list[Texts], list[Floats]]:
    """A list with a gap gives no value, since the likeliest option may be the missing one."""
    column, options, values = roles.probabilities[0], [], []
    cells = map(structured, table.values(column))
    for row, (cell, texts) in enumerate(zip(cells, read_options(table, roles.options), strict=True)):
        if isinstance(cell, list) and all(
            isinstance(e, dict) and {"label", "score"} <= e.keys() for e in cell
        ):
            cell = {entry["label"]: entry["score"] for entry in cell}  # as Transformers' pipelines give them
        if isinstance(cell, dict):
            texts, cell = tuple(map(str, cell)), list(cell.values())
        numbers = np.array(number_list(cell) or [])
        if as_text(cell or None) and not 2 <= numbers.size == (len(texts) or numbers.size):
            raise UserError(
                f"{table.where(row)}: {column} is not a number for each option. Correct or empty it."
            )
        letters = (
            ascii_uppercase if numbers.size <= len(ascii_uppercase) else list(map(str, range(numbers.size)))
        )
        options.append((texts or tuple(letters))[: numbers.size])
        values.append(numbers * np.nan if not (numbers < np.inf).all() else numbers)
    return options, values


def _differing_parts(columns: Texts) -> Texts:
    """A and B, of prob_A and prob_B, or of pA and pB."""
    parts = [re.split(r"(?<=[\W_])|(?=[\W_])", column) for column in columns]
    for end in (0, -1):
        while all(own[1:] and own[end] == parts[0][end] for own in parts[::-1]):
            parts = [own[:-1] if end else own[1:] for own in parts]
    names = tuple(map("".join, parts))
    return tuple(name[-1] for name in names) if len({name[:-1] for name in names}) == 1 else names


def _two_classes(
    table: Table, roles: Roles, values: Floats, positive: str
) -> tuple[list[Texts], list[Floats], str]:
    """By default it is of the class in its name, or of the answer where it is highest, or of true."""
    column = roles.probabilities[0]
    answers = table.texts(roles.answer)
    labels = sorted(
        {text for text in (*answers, *table.texts(next(iter(roles.gold), None)), positive) if text}
    )
    named = [label for label in labels if label_key(label) in name_words(column)]
    top = np.fmax.reduce(values)
    high = list({answer for answer, p in zip(answers, values, strict=True) if answer and p == top})
    true = [label for label in labels or ["1"] if read_flags([label], Place(column))[0]]
    positive = positive or next((found[0] for found in (named, high, true) if len(found) == 1), "")
    if len(labels) > 2 or (values < 0).any():
        raise UserError(
            f"{table.name}: {column} alone does not weigh {listed(labels)}. Give a column for each."
        )
    if not positive:
        doubt = f"{table.name}: {column} may be the probability of either of {listed(labels)}."
        raise UnclearError(doubt, *({"probabilities": (f"{column}={label}",)} for label in labels))
    options = (next((label for label in labels if label != positive), f"not {positive}"), positive)
    return [options] * len(table), list(np.array([np.round(1 - values, 12), values]).T), positive


def _scale_of(table: Table, roles: Roles, values: list[Floats]) -> str:
    """One for the whole file."""
    filled = [own[~np.isnan(own)] for own in values if np.isfinite(own).any()]
    sums = np.array([own.sum() for own in filled])
    if any(own.min() < 0 for own in filled):
        return "logprob"
    for scale, whole in (("probability", 1), ("percent", 100)):
        if (abs(sums / whole - 1) <= ROUNDING).all():
            return scale
    if max(own.max() for own in filled) > 1 and np.median(abs(sums / 100 - 1)) > 0.1:
        first, *others = roles.probabilities
        raise UnclearError(
            f"{table.name}: {listed(roles.probabilities)} may hold logits, or scores such as counts.",
            *({"probabilities": (f"{first}={scale}", *others)} for scale in ("logprob", "score")),
        )
    return "score"


def _as_shares(table: Table, column: str, values: list[Floats], scale: str) -> list[Floats]:
    """Probabilities that add up are kept as they are, with their ties."""
    shares = []
    for row, own in enumerate(values):
        with np.errstate(invalid="ignore", divide="ignore"):
            own = np.exp(own - np.fmax.reduce(own, initial=-np.inf)) if scale == "logprob" else own
            whole = {"probability": 1, "percent": 100}.get(scale) or np.nansum(own)
            shares.append(share := np.round(own / whole, 14))
        if (share < 0).any() or (share > 1 + ROUNDING).any():
            raise UserError(f"{table.where(row)}: {column} is off the scale {scale}. Give it on that.")
    return [np.minimum(share, 1) for share in shares]
