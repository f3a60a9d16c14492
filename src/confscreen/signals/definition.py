"""What it takes to define a signal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from confscreen.config.probes import Probe
from confscreen.core.cells import Signal
from confscreen.core.items import Item
from confscreen.core.replies import Content, ItemReplies
from confscreen.core.units import Units
from confscreen.reading.result import Reading
from confscreen.reading.token_logprobs import TokenMeasures


@dataclass(frozen=True)
class Attempt:
    """One item's replies, and how they were read. The item comes without its gold answers."""

    item: Item
    probe: Probe
    replies: ItemReplies
    reading: Reading  # of the first reply, with the rating turn's confidence if there was one
    tokens: TokenMeasures
    sampled_answers: tuple[str | None, ...]
    same_answer: Callable[[str, str], bool]  # by the study's grader


@dataclass(frozen=True)
class Method:
    """How a signal is obtained under one probe."""

    units: Units
    elicitation: str
    format: str
    timing: str
    follow_ups: bool = False  # it costs the replies after the first


@dataclass(frozen=True)
class Definition:
    name: str
    column: str  # in trials.parquet
    meaning: str  # a phrase for the report's legend
    needs: frozenset[Content]  # a cell has the signal if its replies hold all of these
    method: Callable[[Probe], Method]
    compute: Callable[[Attempt], float | None]
    lower_is_surer: bool = False
    stated: bool = False  # it is what the model said of its own confidence
    variant_of: str | None = None  # it has a row only where it is the best of that signal's family

    def signal(self, units: Units, **fields: Any) -> Signal:
        own: dict[str, Any] = {
            "lower_is_surer": self.lower_is_surer,
            "stated": self.stated,
            "meaning": self.meaning,
            "variant_of": self.variant_of,
        }
        return Signal(self.name, self.column, units, **own | fields)
