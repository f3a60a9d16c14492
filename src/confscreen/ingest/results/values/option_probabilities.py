"""A probability for each option: the answer that they give, and its share."""

from dataclasses import dataclass
from os.path import commonprefix
from string import ascii_uppercase

import numpy as np

from confscreen.config.items_and_imports import Roles
from confscreen.core.units import PROBABILITY, Floats, label_key
from confscreen.errors import UserError
from confscreen.grading.protocol import Grade
from confscreen.ingest.gold_columns import Texts, option_places, read_options
from confscreen.ingest.results.values.confidence import Measured
from confscreen.ingest.results.values.stored_replies import number_list
from confscreen.ingest.to_trials import Answers
from confscreen.reading.result import Reading, Status
from confscreen.signals.option_probability import OPTION
from confscreen.tables.cell_numbers import Place, Spelling, read_entries
from confscreen.tables.correctness_and_confidence import read_confidence, read_flags
from confscreen.tables.json_paths import structured
from confscreen.tables.table import Table, as_text, listed, name_words

ROUNDING = 0.025  # by which probabilities that were rounded may miss a sum of 1


@dataclass(frozen=True)
class Weighed:
    """For each row of the file."""

    measured: Measured
    answers: list[str | None]
    right: list[bool | None]  # all None where the file has its own verdicts

    def graded(self, rows: list[int]) -> Answers:
        answers = [self.answers[row] for row in rows]
        readings = [
            Reading(a, None, Status.SUCCESS if a else Status.NO_ANSWER, gradable=bool(a)) for a in answers
        ]
        right = (self.right[row] for row in rows)
        return Answers(readings, [None if own is None else Grade(own, settled=True) for own in right])


def weigh(table: Table, roles: Roles) -> Weighed:
    """The likeliest option is the answer, unless the file gives one."""
    options, values = _options_and_values(table, roles)
    shares, how = _as_shares(table, roles, values)
    picks = [int(np.nanargmax(own)) if np.isfinite(own).any() else None for own in shares]
    if roles.answer:
        picks = _places(table, roles.answer, options, every=False)
    chosen = np.array(
        [
            np.nan if pick is None or pick >= len(own) else own[pick]
            for pick, own in zip(picks, shares, strict=True)
        ]
    )
    right: list[bool | None] = [None] * len(table)
    if roles.gold and not (roles.correct or roles.wrong):
        gold = _places(table, roles.gold[0], options, every=True)
        right = [None if None in pair else pair[0] == pair[1] for pair in zip(picks, gold, strict=True)]
    signal = OPTION.signal(PROBABILITY, format=f"the answer's {how}")
    answers = [None if pick is None else own[pick] for pick, own in zip(picks, options, strict=True)]
    return Weighed(Measured(listed(roles.probabilities), signal, chosen), answers, right)


def _places(table: Table, column: str, options: list[Texts], *, every: bool) -> list[int | None]:
    texts = table.texts(column)
    places = option_places(table, column, texts, options)
    strays = [row for row, text in enumerate(texts) if text and options[row] and places[row] is None]
    if strays and (every or 2 * len(strays) > len(table)):
        raise UserError(
            f"{table.where(strays[0])}: {column} {texts[strays[0]]!r:.60} is none of the options "
            f"({listed(options[strays[0]])}). Give each option's letter or number, or their texts with --options."
        )
    return places


def _options_and_values(table: Table, roles: Roles) -> tuple[list[Texts], list[Floats]]:
    columns, given = roles.probabilities, read_options(table, roles.options)
    if columns[1:]:
        cells = [read_entries(table.values(c), {}, Place(c, table.where), roles.missing) for c in columns]
        for own in cells:
            if (unknown := own.of(Spelling.UNKNOWN)).any():
                raise own.refusal(unknown, "which is no number")
        names = _differing_parts(columns)
        lettered = [name.upper() for name in names] == list(ascii_uppercase[: len(names)])
        return [own if own and lettered else names for own in given], list(
            np.array([own.numbers for own in cells]).T
        )
    if not isinstance(structured(table.first(columns[0])), list | dict):
        return _two_classes(table, roles)
    options, values = [], []
    for row, cell in enumerate(map(structured, table.values(columns[0]))):
        if (
            isinstance(cell, list)
            and cell
            and all(isinstance(e, dict) and {"label", "score"} <= e.keys() for e in cell)
        ):
            cell = {entry["label"]: entry["score"] for entry in cell}  # as Transformers' pipelines give them
        numbers = number_list(list(cell.values()) if isinstance(cell, dict) else cell) or []
        if (
            (as_text(cell) not in (None, "[]", "{}")
            and len(numbers) < 2)
            or (given[row] and numbers and not isinstance(cell, dict) and len(given[row]) != len(numbers))
        ):
            raise UserError(
                f"{table.where(row)}: {columns[0]} is not a number for each option. Correct it, or leave it empty."
            )
        unnamed = tuple(
            ascii_uppercase[: len(numbers)]
            if len(numbers) <= len(ascii_uppercase)
            else map(str, range(len(numbers)))
        )
        options.append(tuple(map(str, cell)) if isinstance(cell, dict) else given[row] or unnamed)
        values.append(np.array(numbers, dtype=np.float64))
    return options, values


def _differing_parts(columns: Texts) -> Texts:
    """A and B, of prob_A and prob_B."""
    start = len(commonprefix(columns).rstrip("".join(c for c in commonprefix(columns) if c.isalnum())))
    ending = commonprefix([column[::-1] for column in columns])
    end = len(ending.rstrip("".join(c for c in ending if c.isalnum())))
    parts = tuple(column[start : len(column) - end] for column in columns)
    return tuple(part[-1] for part in parts) if len({part[:-1] for part in parts}) == 1 else parts


def _two_classes(table: Table, roles: Roles) -> tuple[list[Texts], list[Floats]]:
    """One column is the probability of the class that it names, or of true, or of the answer where it is high."""
    column = roles.probabilities[0]
    read = read_confidence(
        table.values(column), None, place=Place(column, table.where), missing=roles.missing
    )
    labels = sorted({text for c in (*roles.gold[:1], roles.answer) for text in table.texts(c) if text}) or [
        "0",
        "1",
    ]
    named = [label for label in labels if label_key(label) in name_words(column)]
    true = [
        label for label in labels if read_flags([label], Place(column))[0] or label_key(label) == "positive"
    ]
    high = {
        answer
        for answer, p in zip(table.texts(roles.answer), read.values, strict=True)
        if answer and p == np.nanmax(read.values)
    }
    positive = next((list(found) for found in (named, high, true) if len(found) == 1), None)
    if len(labels) != 2 or not positive or not 0 <= np.nanmin(read.values) <= np.nanmax(read.values) <= 1:
        raise UserError(
            f"{table.name}: {column} alone does not weigh the answers {listed(labels)}. Give --probabilities a "
            "column for each, or name the column after the one of two classes whose probability it holds."
        )
    options = (next(label for label in labels if label != positive[0]), positive[0])
    return [options] * len(table), list(np.array([np.round(1 - read.values, 12), read.values]).T)


def _as_shares(table: Table, roles: Roles, values: list[Floats]) -> tuple[list[Floats], str]:
    """One rule for the whole file. Probabilities that add up are kept as they are, with their ties."""
    filled = [own for own in values if np.isfinite(own).any()]
    low, high = (
        pick((float(of(own)) for own in filled), default=0)
        for pick, of in ((min, np.nanmin), (max, np.nanmax))
    )
    sums = np.array([np.nansum(own) for own in filled])
    with np.errstate(invalid="ignore", divide="ignore"):
        if low < 0:
            powers = [np.exp(own - np.fmax.reduce(own, initial=-np.inf)) for own in values]
            return [own / np.nansum(own) for own in powers], "share, by the softmax"
        for whole in (1, 100):
            if (abs(sums / whole - 1) <= ROUNDING).all():
                return [np.minimum(np.round(own / whole, 14), 1) for own in values], "probability"
        if high > 1 and np.median(abs(sums / 100 - 1)) > 0.1:
            raise UserError(
                f"{table.name}: {listed(roles.probabilities)} goes up to {high:g}, and is no probability, percent or logit. Give one of those."
            )
        return [own / np.nansum(own) for own in values], "share of all the options' probability"
