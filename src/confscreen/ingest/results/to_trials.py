"""Making trials of a results table whose roles are settled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from confscreen.config.items_and_imports import DEFAULT_GRADING, Roles
from confscreen.core.cells import NOT_RECORDED, Cell, Origin
from confscreen.core.trials import COPIES, PASSAGE, SCHEMA, Trials
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import Texts, gold_in
from confscreen.ingest.results.columns.names import DOMAIN_NAMES
from confscreen.ingest.results.columns.policy_decisions import wording_column
from confscreen.ingest.results.groups import Group, group_label
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.repeated_items import Identity
from confscreen.ingest.results.values.confidence import Measured, read_measures
from confscreen.ingest.results.values.outputs import Outputs
from confscreen.ingest.results.values.raw_replies import reply_texts
from confscreen.ingest.results.values.verdicts import read_marks, read_right, verdict_labels
from confscreen.ingest.results_forms import Part, form_of, with_form
from confscreen.ingest.to_trials import assemble, passage_keys
from confscreen.reading.result import Status
from confscreen.tables.cell_numbers import BLANKS, Spelling
from confscreen.tables.table import Table, listed


def import_trials(records: Records, roles: Roles, groups: Sequence[tuple[Group, Identity]]) -> list[Trials]:
    """One `Trials` for each group of rows and each set of signals."""
    table, is_judged = records.table, bool(roles.verdict) or roles.unlabelled == "all"
    gold = gold_in(table, roles.gold, graded=not is_judged)
    measured = read_measures(records, roles, [group for group, _ in groups])
    abstained = read_marks(table, *roles.abstained)
    columns = _shared_columns(table, roles, gold, abstained)
    outputs = Outputs(table, roles, None if is_judged else gold)
    parts: list[Part] = []
    reads = [outputs.of(group) for group, _ in groups]
    for (group, identity), read in zip(groups, reads, strict=True):
        own = {name: column.take(group.rows) for name, column in columns.items()}
        own["item_id"] = pa.array(identity.ids, pa.string())
        if identity.clusters:
            own["cluster"] = pa.array(identity.clusters, pa.string())
        if identity.copies:
            own[COPIES] = pa.array(identity.copies, pa.float64())
        answers = read.answers
        if answers and answers.grades is not None:
            marked = zip(abstained[group.rows], answers.grades, strict=True)
            answers = replace(answers, grades=[None if mark else graded for mark, graded in marked])
        parts.append((own, answers))
    form = form_of(parts, roles, table.name, has_options=bool(roles.options or roles.probabilities))
    cells = []
    for (group, _), read, part in zip(groups, reads, parts, strict=True):
        # Probabilities have graded their own options.
        own, answers = (
            part if roles.probabilities else with_form(*part, form, roles.grading or DEFAULT_GRADING)
        )
        sources = [*filter(None, [read.stated]), *(source.of(group) for source in measured)]
        sets = _signal_sets(sources, read.derived, apart=roles.apart)
        for signals in sets:
            cell = _cell(records, roles, group, signals, several=len(sets) > 1)
            cell = replace(cell, form=form, answer_column=roles.answer)
            if cell.origin and signals is sets[0]:
                cell = replace(cell, origin=replace(cell.origin, scales=read.scales))
            values = {source.signal.column: source.values for source in signals}
            values |= read.features if signals is sets[0] else {}
            shown = answers and replace(answers, gave_confidence=signals[0] is read.stated)
            cells.append(assemble(cell, own | values, signals[0].signal.column, shown))
    if all(np.isnan(t.numbers(signal.column)).all() for t in cells for signal in t.cell.signals):
        empty = listed(dict.fromkeys(source.column for source in signals))
        raise UserError(f"{table.name} holds no confidence in {empty}. Name a column with --confidence.")
    return cells


def _signal_sets(sources: list[Measured], derived: list[Measured], *, apart: bool) -> list[list[Measured]]:
    """The signals of each cell. Where columns of confidence are apart, all others join the first."""
    sure = [source for source in sources if not source.signal.lower_is_surer]
    others = [*derived, *(source for source in sources if source.signal.lower_is_surer)]
    return [[*sure[:1], *others], *([source] for source in sure[1:])] if apart else [[*sure, *others]]


def _shared_columns(
    table: Table, roles: Roles, gold: list[Texts] | None, abstained: np.ndarray
) -> dict[str, Any]:
    texts = {"question": roles.question, "answer": roles.answer, "wording": wording_column(table)}
    used = {*roles.by, *roles.gold, *roles.item, roles.answer, roles.condition, roles.model_column}
    texts |= {name: column for name in DOMAIN_NAMES for column in table.matches(name) if column not in used}
    columns = {name: pa.array(table.texts(column), pa.string()) for name, column in texts.items() if column}
    if roles.reply:
        columns["reply"] = pa.array(
            [text or None for text in reply_texts(table, roles.reply)[0]], pa.string()
        )
    if shared := roles.cluster or next(iter(roles.context), None):
        columns[PASSAGE] = passage_keys(
            [None if (t or "").casefold() in BLANKS else t for t in table.texts(shared)]
        )
    if gold:
        columns["aliases"] = pa.array([answers or None for answers in gold], SCHEMA.field("aliases").type)
    if roles.verdict:
        verdicts = read_right(table, roles)
        abstained = abstained | verdicts.of(Spelling.NOT_ATTEMPTED)
        columns["correct"] = pa.array(verdicts.numbers == 1, mask=np.isnan(verdicts.numbers) | abstained)
    elif roles.unlabelled == "all":
        columns["correct"] = pa.nulls(len(table), pa.bool_())
    if abstained.any():
        columns["status"] = pa.array([str(Status.NOT_ATTEMPTED)] * len(table), mask=~abstained)
    return columns


def _cell(records: Records, roles: Roles, group: Group, sources: list[Measured], *, several: bool) -> Cell:
    table = records.table

    def heading(column: str) -> str:
        part = table.part and table.columns[table.part][group.rows[0]]
        return records.headings.get((part or "", column), column)

    others = {column: group.values[column] for column in roles.by}
    parts = [group.values[roles.condition]] if roles.condition else []
    parts += [group_label(column, value) for column, value in others.items()]
    parts += [sources[0].column] if several else []
    if verdict := roles.verdict:
        labels = ("true",) if roles.wrong else verdict_labels(table, roles)
        meanings = ("is wrong",) if roles.wrong else ("right", "wrong", "not attempted")
        meant = listed(map(" ".join, zip(labels, meanings, strict=False)))
        correctness = heading(verdict) + (f" ({meant})" if meant else "")
    elif roles.unlabelled == "all":
        correctness = "no column"
    else:
        said = heading(roles.answer or roles.reply or "") or "the likeliest option"
        correctness = (
            f"grading {said} against {listed(map(heading, roles.gold))} ({roles.grading or DEFAULT_GRADING})"
        )
    # The source gives the scale of the last column.
    shown = [source for source in sources if not source.signal.variant_of]
    earlier = "".join(f"{heading(source.column)} ({source.signal.format}), " for source in shown[:-1])
    return Cell(
        model=group.values[roles.model_column] if roles.model_column else records.model_name or "",
        condition=", ".join(parts) or "imported",
        signals=tuple(source.signal for source in sources),
        benchmark=records.benchmark or NOT_RECORDED,
        group=others,
        origin=Origin(table.name, correctness, earlier + heading(shown[-1].column), records.remark),
        labelled_at_random=roles.unlabelled == "random",
    )
