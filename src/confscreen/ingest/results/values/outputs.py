"""What is worked out from a model's output: its replies, their tokens, and its options' probabilities."""

from dataclasses import dataclass, field

import numpy as np

from confscreen.config.items_and_imports import DEFAULT_GRADING, Roles
from confscreen.core.scales import Scale
from confscreen.core.units import BINARY, PROBABILITY, Floats, units_named
from confscreen.errors import UnclearError, UserError
from confscreen.ingest.gold_columns import Texts
from confscreen.ingest.results.groups import Group
from confscreen.ingest.results.values.confidence import Measured, measures_of
from confscreen.ingest.results.values.option_probabilities import weigh
from confscreen.ingest.results.values.raw_replies import RowReply, likeliest_scale, read_row, row_replies
from confscreen.ingest.results.values.token_signals import read_tokens, token_signals
from confscreen.ingest.to_trials import Answers, grade_reading
from confscreen.signals.stated import VERBAL
from confscreen.tables.correctness_and_confidence import RATING_TOP
from confscreen.tables.table import Table, listed


@dataclass
class GroupOutputs:
    answers: Answers | None = None
    stated: Measured | None = None  # the confidence in the replies
    scales: dict[str, str] = field(default_factory=dict)  # of that, and of the probabilities
    derived: list[Measured] = field(default_factory=list)
    features: dict[str, Floats] = field(default_factory=dict)  # further inputs of `combined`


class Outputs:
    def __init__(self, table: Table, roles: Roles, gold: list[Texts] | None) -> None:
        """The answers are graded if there is `gold`."""
        self.table, self.roles = table, roles
        self.asked = next((m for m in measures_of(table, roles) if m.column == roles.reply), None)
        self.weighed = weigh(table, roles) if roles.probabilities else None
        self.graded = gold is not None
        self.by_rules = self.graded and not (self.weighed and not roles.reply)
        needed = self.asked or self.by_rules or roles.logprobs
        self.replies = row_replies(table, roles, gold if self.by_rules else None) if needed else []
        self.tokens = read_tokens(table, roles) if roles.logprobs else None

    def of(self, group: Group) -> GroupOutputs:
        roles, rows, read = self.roles, group.rows.tolist(), GroupOutputs()
        replies = [self.replies[row] for row in rows] if self.replies else []
        if self.asked or self.by_rules:
            given = self.asked and (self.asked.scale or roles.scale)
            scale = _reply_scale(given) if given else likeliest_scale(replies) if roles.reply else Scale.NONE
            read.answers = self._answers(group, replies, scale)
            if self.asked:
                values = np.array([reading.confidence for reading in read.answers.readings], dtype=np.float64)
                units = BINARY if scale is Scale.BINARY else PROBABILITY
                signal = VERBAL.signal(units, format=f"{scale}, read from the reply")
                read.stated, read.scales["reply"] = Measured(self.asked.column, signal, values), str(scale)
                if not given and scale is Scale.PERCENT:
                    self._check_not_rating(group, values)
        if self.weighed:
            read.derived.append(self.weighed.measured.of(group))
            read.scales |= self.weighed.scales
            if self.graded and not self.by_rules:
                read.answers = self.weighed.graded(rows)
        if self.tokens and roles.logprobs:
            signals, read.features = token_signals(
                roles.logprobs,
                [self.tokens[row] for row in rows],
                replies,
                Scale(read.scales.get("reply", Scale.NONE)),
            )
            read.derived += signals
        return read

    def _answers(self, group: Group, replies: list[RowReply], scale: Scale) -> Answers:
        readings = [read_row(reply, scale) for reply in replies]
        if not self.by_rules:
            return Answers(readings, None)
        grading = self.roles.grading or DEFAULT_GRADING
        grades = [grade_reading(row.item, read, grading) for row, read in zip(replies, readings, strict=True)]
        given, is_any_right = {r.answer for r in readings if r.answer}, any(g and g.correct for g in grades)
        self._check_same_labels(group, given, replies, is_any_right=is_any_right)
        return Answers(readings, grades)

    def _check_not_rating(self, group: Group, stated: Floats) -> None:
        """Without the prompt, "Confidence: 8" may be 8% or 8 out of 10."""
        small = np.flatnonzero((stated > 0) & (stated <= RATING_TOP / 100))
        if 2 * small.size > (stated > 0).sum():
            raise UnclearError(
                f"{self.table.where(group.rows[small[0]])}: most replies of {group} state a confidence of "
                f"{RATING_TOP} or less. Give --scale percent if those are percents. If they are ratings, "
                "put them in a column and give --confidence with a --scale such as 1-10.",
                {"scale": "percent"},
            )

    def _check_same_labels(
        self, group: Group, given: set[str], replies: list[RowReply], *, is_any_right: bool
    ) -> None:
        """Answers A to D, or 1 to 4, against gold answers 0 to 3 are not as wrong as they seem."""
        right = {alias for reply in replies for alias in reply.item.aliases}
        few = all(2 <= len(labels) <= min(10, len(group.rows) / 4) for labels in (given, right))
        counts = [{str(start + k) for k in range(len(right))} for start in (0, 1)]
        is_shifted = counts in ([given, right], [right, given])
        if few and (is_shifted or (given.isdisjoint(right) and not is_any_right)):
            raise UserError(
                f"{self.table.where(group.rows[0])}: {group} answers {listed(sorted(given))}, but the gold "
                f"answers are {listed(sorted(right))}. Write both alike, or add a column of correctness."
            )


def _reply_scale(given: str) -> Scale:
    units = units_named(given)
    if units is None or units.name not in set(Scale):
        raise UserError(
            f"Replies cannot be read on --scale {given}. Use percent, probability, categorical or binary."
        )
    return Scale(units.name)
