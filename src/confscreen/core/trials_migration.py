"""Trials files of format 1, which held a signal's scale and a cell's origin only as sentences.

The names and wordings here are those that format 1 wrote. They never change.
"""

import re
from typing import Any

from confscreen.core.cells import Origin, Signal
from confscreen.core.units import BINARY, NAMED, PROBABILITY, SCORE, Units, units_named

COLUMNS = {
    "verbal": "confidence",
    "logprob": "answer_logprob",
    "weighted": "weighted_confidence",
    "agreement": "agreement",
}
SCALES = {
    "percent, 0–100": "percent",
    "ten classes": "categorical",
    "probabilities, percents and classes mixed": "mixed",
    "log-probability": "logprob",
}
SOURCE = re.compile(
    r"(?P<file>.*?)(?: \((?P<harness>Inspect AI|lm-evaluation-harness)\))?"
    r": correctness from (?P<correctness>.*), confidence from (?P<confidence>.*)",
    re.DOTALL,
)


def cell_of_format_1(cell: dict[str, Any]) -> dict[str, Any]:
    signals = [_signal(**signal) for signal in cell["signals"]]
    source = cell.get("source")
    origin = Origin(source) if source else None
    if source and (parts := SOURCE.fullmatch(source.removesuffix(f" ({signals[0].format})"))):
        origin = Origin(parts["file"], parts["correctness"], parts["confidence"], parts["harness"])
    return cell | {"signals": signals, "origin": origin}


def _signal(name: str, kind: str, elicitation: str, format: str, timing: str) -> Signal:
    return Signal(
        name,
        COLUMNS[name],
        _units(kind, format),
        stated=name == "verbal",
        follow_ups=timing in ("after the answer, in a second turn", "in separate replies"),
        elicitation=elicitation,
        format=format,
        timing=timing,
    )


def _units(kind: str, format: str) -> Units:
    if format in SCALES:
        return NAMED[SCALES[format]]
    if kind == "rating" and (units := units_named(format.removeprefix("rating, ").replace(" < ", ","))):
        return units
    return {"binary": BINARY, "score": SCORE}.get(kind, PROBABILITY)
