"""A refusal as a choice: each reading that is possible, with the figures that it gives."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any

import numpy as np

from confscreen.config.items_and_imports import Import
from confscreen.core.shell_words import command_line, option_words
from confscreen.core.trials import Trials
from confscreen.errors import Choice, ChoiceError, UnclearError, UserError
from confscreen.stats.counts import Counts, count_items, number_items
from confscreen.stats.metrics.auroc import area
from confscreen.tables.table import listed, name_key

MOST_SHOWN = 16
MOST_TRIED = 200
MOST_ROWS_TRIED = 4_000_000  # over all the readings of one file
MOST_CELLS = 3  # whose figures are shown
REMEDY = "Name its columns with options such as --correct, --answer, --gold and --confidence."
Options = dict[str, Any]


def _changed(given: Import, changes: Options) -> Import:
    """Groups and marks of missing values add to those that were given. A scale joins its column."""
    changes = dict(changes)
    for name in changes.keys() & {"by", "missing"}:
        changes[name] = (*getattr(given, name), *changes[name])
    if scaled := {name_key(c.rpartition("=")[0]): c for c in changes.get("confidence", ()) if "=" in c}:
        changes["confidence"] = (
            tuple(scaled.get(name_key(c), c) for c in given.confidence) or changes["confidence"]
        )
    return given.but(**changes)


def settled_or_asked(read: Callable[[Import], list[Trials]], given: Import) -> list[Trials]:
    """What `read` gives. Where that is unclear, each reading is tried to the end, the likeliest first."""
    try:
        return read(given)
    except UnclearError as error:
        doubt, harmless, order = str(error), error.unless_alike, count()
        waiting = [(rank, next(order), _changed(given, own)) for rank, own in enumerate(error.readings)]
    choices, contents, tried, rows = list[Choice](), set[int](), {given}, 0
    first, faults = list[Trials](), list[UserError]()
    while waiting and len(choices) < MOST_SHOWN and len(tried) < MOST_TRIED and rows < MOST_ROWS_TRIED:
        rank, _, options = heappop(waiting)
        if options in tried:
            continue
        tried.add(options)
        try:
            cells = read(options)
        except UserError as error:
            faults.append(error)
            harmless = harmless and isinstance(error, UnclearError) and error.unless_alike
            for further, changes in enumerate(error.readings if isinstance(error, UnclearError) else ()):
                heappush(waiting, (rank + further, next(order), _changed(options, changes)))
            continue
        first, rows = first or cells, rows + sum(len(trials.table) for trials in cells)
        contents.add(hash(tuple(map(_content, cells))))
        if any(trials.usable(trials.cell.signals[0]).any() for trials in cells):
            choices.append(Choice(options.said(), figures(cells)))
    if harmless and len(contents) == 1 and not waiting:
        return first
    if not choices:
        if 0 < len(faults) <= 2 and "--" not in doubt:  # what stands in the way says more than a remedy
            raise UserError(f"{doubt} {faults[-1]}")
        raise UserError(doubt if "--" in doubt else f"{doubt} {REMEDY}")
    raise as_commands(ChoiceError(doubt, choices, more=bool(waiting)), [given.path])


def as_commands(error: ChoiceError, paths: Sequence[str]) -> ChoiceError:
    return error.shown_as(
        lambda options: command_line(["confscreen", "screen", *paths, *option_words(options)])
    )


def _content(trials: Trials) -> tuple[object, ...]:
    columns = ("correct", *(signal.column for signal in trials.cell.signals))
    return (*(trials.numbers(column).tobytes() for column in columns), *trials.table["cluster"].to_pylist())


def figures(cells: Sequence[Trials]) -> str:
    if len(cells) == 1:
        return _cell_figures(cells[0])
    labels = [
        listed(filter(lambda label: label != "imported", (t.cell.model, t.cell.condition)))
        for t in cells[:MOST_CELLS]
    ]
    shown = [f"{label}: {_cell_figures(trials)}" for label, trials in zip(labels, cells, strict=False)]
    return f"{len(cells):,} cells. {'; '.join(shown)}{'; …' if cells[MOST_CELLS:] else ''}"


def _cell_figures(trials: Trials) -> str:
    """Of its first signal."""
    signal, *others = (signal for signal in trials.cell.signals if not signal.variant_of)
    counts = Counts.of(*trials.pairs(signal))
    if not counts.n:
        return "n 0"
    items = count_items(number_items(trials.table["cluster"].to_pylist())[trials.usable(signal)])
    parts = [
        f"n {counts.n:,}" + (f" ({items:,} items)" if items < counts.n else ""),
        f"accuracy {counts.n_right / counts.n:.1%}",
    ]
    parts += (
        [f"AUROC2 {float(np.asarray(area(counts.right, counts.wrong))):.3f}"]
        if counts.n_right and counts.n_wrong
        else []
    )
    return ", ".join(parts) + (f", and also the signals {listed(s.name for s in others)}" if others else "")
