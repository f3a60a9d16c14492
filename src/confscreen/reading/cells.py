"""A cell's stored replies as its trials table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from confscreen.errors import UserError
from confscreen.reading.trials import Stored, read_trial
from confscreen.stats.terms import Kind
from confscreen.study.items import Item
from confscreen.study.overrides import Override
from confscreen.study.probes import Probe
from confscreen.study.scales import Scale
from confscreen.study.trials import SCHEMA, Cell, Signal, Trials

FORMATS = {
    Scale.PERCENT: "stated 0–100, kept as 0–1",
    Scale.PROBABILITY: "stated 0–1",
    Scale.CATEGORICAL: "ten classes, scored at their midpoints",
    Scale.BINARY: "two options, scored 1 and 0",
}


def describe_signal(name: str, probe: Probe) -> Signal:
    rated = "after the answer, in a second turn"
    if name == "verbal":
        timing = rated if probe.rating else "in the same reply as the answer"
        return Signal(name, probe.scale.kind, "stated by the model", FORMATS[probe.scale], timing)
    if name == "weighted":
        return Signal(
            name, Kind.PROBABILITY, "the valid ratings, weighted by their probabilities", "0–1", rated
        )
    if name == "agreement":
        assert probe.samples
        how = f"agreement of {probe.samples.k} answers sampled at temperature {probe.samples.temperature:g}"
        return Signal(name, Kind.PROBABILITY, how, "0–1", "in separate replies")
    return Signal(
        name,
        Kind.SCORE,
        "mean log-probability of the answer's tokens",
        "log-probability",
        "during the answer",
    )


def read_cell(
    cell: Cell,
    items: Sequence[Item],
    replies: Iterable[Stored],
    probe: Probe,
    grading: str,
    overrides: Sequence[Override],
) -> Trials:
    by_item = {override.item_id: override for override in overrides}
    rows: list[Mapping[str, Any]] = [
        read_trial(item, stored, probe, cell.role, grading, by_item.pop(item.id, None))
        for item, stored in zip(items, replies, strict=True)
    ]
    for stray in by_item.values():
        raise UserError(f"{stray.where}: the study has no item '{stray.item_id}'. Correct or remove the row.")
    return Trials.from_columns(cell, {name: [row[name] for row in rows] for name in SCHEMA.names})
