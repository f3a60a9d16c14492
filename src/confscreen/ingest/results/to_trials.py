"""Making trials of a results table whose columns are known."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from confscreen.config.items_and_imports import DEFAULT_GRADING, Import
from confscreen.core.cells import NOT_RECORDED, Cell, Origin
from confscreen.core.scales import Scale
from confscreen.core.trials import PASSAGE, SCHEMA, Trials
from confscreen.core.units import BINARY, PROBABILITY, units_named
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import QUESTION_NAMES, Texts, gold_columns, option_columns, read_gold
from confscreen.ingest.results.columns.confidence import Measured, read_measures, signal_sets
from confscreen.ingest.results.columns.names import CONTEXT_NAMES, DOMAIN_NAMES
from confscreen.ingest.results.columns.not_attempted import read_abstention_flags, without_abstentions
from confscreen.ingest.results.columns.policy_decisions import wording_column
from confscreen.ingest.results.columns.roles import ColumnRoles
from confscreen.ingest.results.groups import Group, group_label
from confscreen.ingest.results.raw_replies import RowReply, likeliest_scale, read_row, row_replies
from confscreen.ingest.results.repeated_items import group_items
from confscreen.ingest.results_forms import form_of, with_form
from confscreen.ingest.to_trials import Answers, assemble, grade_reading, passage_keys
from confscreen.reading.result import Status
from confscreen.signals.stated import VERBAL
from confscreen.tables.cell_numbers import Place, Spelling
from confscreen.tables.correctness_and_confidence import RATING_TOP, read_verdicts
from confscreen.tables.table import listed


def import_trials(roles: ColumnRoles, options: Import) -> list[Trials]:
    """One `Trials` for each group of rows and each set of signals."""
    table, grading = roles.table, options.grading or DEFAULT_GRADING
    named = bool(options.confidence or options.uncertainty)
    has_column = named or any(not (m.is_likelihood or m.lower_is_surer) for m in roles.measures)
    wants_confidence = bool(roles.reply) and not has_column
    gold = read_gold(table, roles.gold, graded=not roles.correct)
    _check_enough(roles, options, has_gold=gold is not None)
    roles, groups = group_items(roles, options, gold)
    measured = read_measures(roles, [group for group, _ in groups], options)
    columns = _shared_columns(roles, gold, options)
    replies = row_replies(roles, gold, options) if wants_confidence or not roles.correct else None
    scale = _reply_scale(options) if wants_confidence else None if roles.reply else Scale.NONE

    flags = read_abstention_flags(roles)

    parts = []
    for group, identity in groups:
        own = {name: column.take(group.rows) for name, column in columns.items()}
        answers = stated = None
        if replies:
            own_replies = [replies[row] for row in group.rows]
            own_scale = scale or likeliest_scale(own_replies)
            answers, stated = _read_replies(roles, group, own_replies, own_scale, grading)
            if wants_confidence and scale is None and own_scale is Scale.PERCENT:
                _check_not_rating(roles, group, stated)
        own, answers = without_abstentions(own, answers, flags, group.rows)
        own["item_id"] = pa.array(identity.ids, pa.string())
        if identity.clusters:
            own["cluster"] = pa.array(identity.clusters, pa.string())
        parts.append((group, own, answers, stated))
    found = wants_confidence and any(s and not np.isnan(s.values).all() for *_, s in parts)
    if not found and not measured:
        raise UserError(
            f"{table.name} holds no confidence: no reply states one, and there is no column of it. "
            "Ask for confidence in the prompt, or name its column with --confidence."
        )

    cells = []
    form = form_of([part[1:3] for part in parts], options, has_options=bool(option_columns(table)))
    for group, given, as_read, stated in parts:
        own, answers = with_form(given, as_read, form, grading)
        sources = [replace(source, values=source.values[group.rows]) for source in measured]
        sets = signal_sets([stated, *sources] if stated and found else sources, named=named)
        for signals in sets:
            cell = _cell(roles, group, signals, grading, several=len(sets) > 1)
            cell = replace(cell, labelled_at_random=options.unlabelled == "random")
            cell = replace(cell, form=form, answer_column=roles.answer)
            read = answers and replace(answers, gave_confidence=signals[0] is stated)
            values = {source.signal.column: source.values for source in signals}
            cells.append(assemble(cell, own | values, signals[0].signal.column, read))
    return cells


def _check_enough(roles: ColumnRoles, options: Import, *, has_gold: bool) -> None:
    name, columns = roles.table.name, listed(roles.table.columns)
    if not roles.correct and not (has_gold and (roles.reply or roles.answer)):
        if options.grading:
            raise UserError(
                f"{name}: --grading needs answers and gold answers. Name them among {columns} "
                "with --reply and --gold."
            )
        raise UserError(
            f"{name} has no obvious column of correctness among {columns}. "
            "Name it with --correct, or name raw replies and gold answers with --reply and --gold."
        )
    if not roles.measures and not roles.reply:
        raise UserError(
            f"{name} has no obvious column of confidence among {columns}. "
            "Name it with --confidence, or name raw replies that state it with --reply."
        )


def _shared_columns(roles: ColumnRoles, gold: list[Texts] | None, options: Import) -> dict[str, Any]:
    table = roles.table
    texts = {"question": table.find(*QUESTION_NAMES), "reply": roles.reply, "answer": roles.answer}
    texts["wording"], unused = wording_column(table), roles.unused()
    texts |= {name: column for name in DOMAIN_NAMES for column in table.matches(name) if column in unused}
    columns = {name: pa.array(table.texts(column), pa.string()) for name, column in texts.items() if column}
    if (
        shared := table.named(options.cluster, "--cluster")
        if options.cluster
        else table.find(PASSAGE, *CONTEXT_NAMES)
    ):
        columns[PASSAGE] = passage_keys(table.texts(shared))
    if gold:
        columns["aliases"] = pa.array([answers or None for answers in gold], SCHEMA.field("aliases").type)
    if roles.correct:
        place = Place(roles.correct, table.where)
        cells = table.values(roles.correct)
        verdicts = read_verdicts(cells, place=place, missing=options.missing, labels=roles.verdicts)
        abstained = verdicts.of(Spelling.NOT_ATTEMPTED)
        columns["correct"] = pa.array(verdicts.numbers == 1, mask=np.isnan(verdicts.numbers))
        if abstained.any():
            columns["status"] = pa.array([str(Status.NOT_ATTEMPTED) if flag else None for flag in abstained])
    return columns


def _read_replies(
    roles: ColumnRoles, group: Group, replies: list[RowReply], scale: Scale, grading: str
) -> tuple[Answers, Measured]:
    readings = [read_row(reply, scale) for reply in replies]
    grades = None
    if not roles.correct:
        grades = [grade_reading(row.item, read, grading) for row, read in zip(replies, readings, strict=True)]
        if not any(graded and graded.correct for graded in grades):
            _check_same_labels(roles, group, {r.answer for r in readings if r.answer}, replies)
    units = BINARY if scale is Scale.BINARY else PROBABILITY
    signal = VERBAL.signal(units, format=f"{scale}, read from the reply")
    values = np.array([reading.confidence for reading in readings], dtype=np.float64)
    return Answers(readings, grades), Measured(roles.reply or "", signal, values)


def _reply_scale(options: Import) -> Scale | None:
    if options.scale is None:
        return None
    units = units_named(options.scale)
    if units is None or units.name not in set(Scale):
        raise UserError(
            f"Replies cannot be read on --scale {options.scale}. "
            "Use percent, probability, categorical or binary."
        )
    return Scale(units.name)


def _check_not_rating(roles: ColumnRoles, group: Group, stated: Measured) -> None:
    """Without the prompt, "Confidence: 8" may be 8% or 8 out of 10."""
    small = np.flatnonzero((stated.values > 0) & (stated.values <= RATING_TOP / 100))
    if 2 * small.size > (stated.values > 0).sum():
        raise UserError(
            f"{roles.table.where(group.rows[small[0]])}: most replies of {group} state a confidence of "
            f"{RATING_TOP} or less. Give --scale percent if those are percents. If they are ratings, "
            "put them in a column and give --confidence with a --scale such as 1-10."
        )


def _check_same_labels(roles: ColumnRoles, group: Group, given: set[str], replies: list[RowReply]) -> None:
    """Answers A to D against gold answers 0 to 3 are not all wrong."""
    right = {alias for reply in replies for alias in reply.item.aliases}
    few = all(2 <= len(labels) <= min(10, len(group.rows) / 4) for labels in (given, right))
    if few and given.isdisjoint(right):
        raise UserError(
            f"{roles.table.where(group.rows[0])}: {group} answers {listed(sorted(given))}, but the gold "
            f"answers are {listed(sorted(right))}. Write both alike, or add a column of correctness."
        )


def _cell(roles: ColumnRoles, group: Group, sources: list[Measured], grading: str, *, several: bool) -> Cell:
    def heading(column: str) -> str:
        part = roles.table.part and roles.table.columns[roles.table.part][group.rows[0]]
        return roles.headings.get((part or "", column), column)

    others = {column: group.values[column] for column in roles.by}
    parts = [group.values[roles.condition]] if roles.condition else []
    parts += [group_label(column, value) for column, value in others.items()]
    parts += [sources[0].column] if several else []
    if roles.correct:
        meanings = listed(
            map(" ".join, zip(roles.verdicts, ("right", "wrong", "not attempted"), strict=False))
        )
        correctness = heading(roles.correct) + (f" ({meanings})" if meanings else "")
    else:
        against = listed(map(heading, gold_columns(roles.table, roles.gold)))
        correctness = f"grading {heading(roles.answer or roles.reply or '')} against {against} ({grading})"
    # The source gives the scale of the last column.
    earlier = "".join(f"{heading(source.column)} ({source.signal.format}), " for source in sources[:-1])
    return Cell(
        model=group.values[roles.model] if roles.model else roles.model_name or "",
        condition=", ".join(parts) or "imported",
        signals=tuple(source.signal for source in sources),
        benchmark=roles.benchmark or NOT_RECORDED,
        group=others,
        origin=Origin(roles.table.name, correctness, earlier + heading(sources[-1].column), roles.harness),
    )
