"""What the paper's analyses work on: stated confidence, as one frame of trials and one row per cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from confscreen.analysis.item_matching import item_families
from confscreen.analysis.results import SignalResult, by_cell
from confscreen.config.settings import Hypotheses
from confscreen.core.model_roles import Role
from confscreen.replication.estimators import ridge_r2
from confscreen.replication.hypotheses import CellFigures
from confscreen.stats.terms import Kind

CELL = ["model", "condition"]
COLUMNS = ["item_id", "reply", "status", "mean_logprob", "reply_tokens", "trace_tokens"]
# The three word lists of the paper's pre-registration.
HEDGES = {
    "epistemic": ("might", "may", "possibly", "perhaps", "probably", "likely", "seems", "appears"),
    "first_person": ("i think", "i believe", "i'd say", "i'd guess", "in my view"),
    "uncertainty": ("not sure", "uncertain", "unsure", "unclear", "hard to say", "i'm not certain"),
}


class Unsupported(Exception):
    """The study cannot support an analysis. The message says what it needs."""


@dataclass(frozen=True)
class Study:
    results: Sequence[SignalResult]
    rules: Hypotheses

    @cached_property
    def stated(self) -> list[SignalResult]:
        return [r for r in self.results if r.signal.stated and r.cell.role is not Role.BASE]

    @cached_property
    def all_trials(self) -> pd.DataFrame:
        """Of every cell, base models too."""
        firsts = [max(signals, key=lambda r: r.signal.stated) for signals in by_cell(self.results)]
        cells = pd.DataFrame(
            {
                "model": first.cell.model,
                "condition": first.cell.condition,
                "role": str(first.cell.role),
                "stated": first.signal.stated and first.cell.role is not Role.BASE,
                "scaled": first.signal.kind is not Kind.SCORE,
                "item": f"{family} ",
            }
            for first, family in zip(firsts, item_families(firsts), strict=True)
        )
        tables = [first.trials.table.select(COLUMNS) for first in firsts]
        of_cell = cells.iloc[cells.index.repeat(list(map(len, tables)))].reset_index(drop=True)
        frame: pd.DataFrame = pa.concat_tables(tables, promote_options="permissive").to_pandas().join(of_cell)
        return frame.assign(
            item=frame["item"] + frame["item_id"],
            confidence=np.concatenate([first.trials.sureness(first.signal) for first in firsts]),
            correct=np.concatenate([first.trials.numbers("correct") for first in firsts]),
        )

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Of the cells that asked for confidence."""
        trials = self.all_trials[self.all_trials["stated"]]
        if trials.empty:
            raise Unsupported("no cell has stated confidence")
        return trials.assign(parsed=trials["correct"].notna() & trials["confidence"].notna())

    @cached_property
    def parsed(self) -> pd.DataFrame:
        parsed = self.trials[self.trials["parsed"]]
        if parsed.empty:
            raise Unsupported("no trial has both an answer and a stated confidence")
        return parsed

    @cached_property
    def hedges(self) -> pd.DataFrame:
        """The parsed trials with their counts of hedge words."""
        trials = self.parsed.dropna(subset="reply")
        if trials.empty:
            raise Unsupported("needs the replies' text")
        text = trials["reply"].str.lower().str.replace("’", "'")
        return trials.assign(
            **{
                kind: text.str.count(rf"\b(?:{'|'.join(map(re.escape, words))})\b")
                for kind, words in HEDGES.items()
            }
        )

    @cached_property
    def figures(self) -> list[CellFigures]:
        return [self._figures(result) for result in self.stated if result.signal.kind is not Kind.SCORE]

    def excluded(self, result: SignalResult) -> bool:
        return result.often_missing(self.rules.max_parse_failure)

    def _figures(self, result: SignalResult) -> CellFigures:
        # By id, so that the folds, which are consecutive rows, do not depend on the order of the items.
        trials, usable = result.trials, result.trials.usable(result.signal)
        logprobs, ids = trials.numbers("mean_logprob"), trials.table["item_id"]
        fitted = sorted(np.flatnonzero(usable & ~np.isnan(logprobs)), key=lambda at: ids[at].as_py())
        return CellFigures(
            model=result.cell.model,
            condition=result.cell.condition,
            role=result.cell.role,
            n_total=len(usable),
            n_parsed=int(usable.sum()),
            ceiling_rate=result.ceiling_rate(self.rules.ceiling),
            tier=result.screen.tier_saturation,
            r2=ridge_r2(logprobs[fitted], trials.sureness(result.signal)[fitted]),
        )
