"""Making trials of a results table whose columns are known."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from confscreen.errors import UserError
from confscreen.study.cells import Place
from confscreen.study.gold import QUESTION_NAMES, read_gold, read_options, right_options
from confscreen.study.groups import Group, identify, item_ids, split_groups
from confscreen.study.layout import ImportOptions, Layout, Measure
from confscreen.study.raw_replies import RawReply, ReadReplies, ReplyReader
from confscreen.study.scales import Scale
from confscreen.study.table import listed
from confscreen.study.trials import SCHEMA, SIGNAL_COLUMNS, Cell, Signal, Trials
from confscreen.study.units import LOGPROB, Floats, units_named
from confscreen.study.values import RATING_TOP, check_group_scale, read_confidence, read_correctness

STATUSES = ("success", "no_confidence", "no_answer")
NOTES = (None, "the file gives no confidence", "the file gives no correctness")


@dataclass(frozen=True)
class Reading:
    """One confidence signal: of the whole file where it is a column, of one group where replies gave it."""

    origin: str
    signal: Signal
    values: Floats


def import_trials(layout: Layout, options: ImportOptions, read_replies: ReplyReader) -> list[Trials]:
    table = layout.table
    stated = options.confidence or any(measure.signal != "logprob" for measure in layout.measures)
    wants_confidence = bool(layout.reply) and not stated
    gold = read_gold(table, layout.gold, graded=not layout.correct)
    _check_enough(layout, has_gold=gold is not None)
    groups = split_groups(layout)
    readings = [_read_measure(layout, measure, groups, options) for measure in layout.measures]
    columns = _shared_columns(layout, gold, options)
    replies = _raw_replies(layout, gold) if wants_confidence or not layout.correct else None
    scale = _reply_scale(options) if wants_confidence else None if layout.reply else Scale.NONE
    ids = item_ids(layout)

    parts = []
    for whole in groups:
        group, own_ids = identify(layout, whole, ids, options.repeats)
        read = read_replies([replies[row] for row in group.rows], scale) if replies else None
        if read and wants_confidence and scale is None:
            _check_not_rating(layout, group, read)
        if read and gold and not layout.correct:
            _check_same_labels(layout, group, read, gold)
        own = {name: column.take(group.rows) for name, column in columns.items()}
        parts.append((group, own | {"item_id": pa.array(own_ids, pa.string())}, read))
    found = wants_confidence and any(r and not np.isnan(_floats(r, "confidence")).all() for *_, r in parts)
    if not found and not readings:
        raise UserError(
            f"{table.name} holds no confidence: no reply states one, and there is no column of it. "
            "Ask for confidence in the prompt, or name its column with --confidence."
        )

    cells = []
    for group, own, read in parts:
        signals = [Reading(r.origin, r.signal, r.values[group.rows]) for r in readings]
        if read and found:
            verbal = Signal("verbal", read.scale.kind, format=f"{read.scale}, read from the reply")
            signals.insert(0, Reading(layout.reply or "", verbal, _floats(read, "confidence")))
        for reading in signals:
            cell = _cell(layout, group, reading, several=len(signals) > 1)
            from_reply = found and reading is signals[0]
            cells.append(Trials.from_columns(cell, _trial_columns(own, reading, read, from_reply)))
    return cells


def _check_enough(layout: Layout, *, has_gold: bool) -> None:
    name, columns = layout.table.name, listed(layout.table.columns)
    if not layout.correct and not (has_gold and (layout.reply or layout.answer)):
        raise UserError(
            f"{name} has no obvious column of correctness among {columns}. "
            "Name it with --correct, or name raw replies and gold answers with --reply and --gold."
        )
    if not layout.measures and not layout.reply:
        raise UserError(
            f"{name} has no obvious column of confidence among {columns}. "
            "Name it with --confidence, or name raw replies that state it with --reply."
        )


def _read_measure(layout: Layout, measure: Measure, groups: list[Group], options: ImportOptions) -> Reading:
    table, column = layout.table, measure.column
    if measure.signal and measure.kind and measure.description:
        signal = Signal(measure.signal, measure.kind, format=measure.description)
        return Reading(column, signal, np.array(table.values(column), dtype=np.float64))
    # Beside other confidence, a column of log-probabilities is not what --scale speaks of.
    alone = len(layout.measures) == 1 and (options.confidence or not layout.reply)
    scale = options.scale if measure.signal is None else (alone and options.scale) or LOGPROB.name
    place = Place(column, table.where)
    confidence = read_confidence(table.values(column), scale, place=place, missing=options.missing)
    if len(layout.measures) == 1 and np.isnan(confidence.values).all():
        raise UserError(
            f"{table.name} holds no confidence: {column} is empty. Name a column with --confidence."
        )
    if scale is None and len(groups) > 1:
        for group in groups:
            check_group_scale(confidence, group.rows, str(group), place)
    name = measure.signal or ("logprob" if confidence.units is LOGPROB else "verbal")
    return Reading(column, Signal(name, confidence.kind, format=confidence.description), confidence.values)


def _shared_columns(
    layout: Layout, gold: list[tuple[str, ...]] | None, options: ImportOptions
) -> dict[str, Any]:
    table = layout.table
    texts = {"question": table.find(*QUESTION_NAMES), "reply": layout.reply, "answer": layout.answer}
    columns = {name: pa.array(table.texts(column), pa.string()) for name, column in texts.items() if column}
    if gold:
        columns["aliases"] = pa.array([answers or None for answers in gold], SCHEMA.field("aliases").type)
    if layout.correct:
        place = Place(layout.correct, table.where)
        correct = read_correctness(table.values(layout.correct), place=place, missing=options.missing)
        columns["correct"] = pa.array(correct == 1, mask=np.isnan(correct))
    return columns


def _raw_replies(layout: Layout, gold: list[tuple[str, ...]] | None) -> list[RawReply]:
    table = layout.table
    gold, choices = gold or [()] * len(table), read_options(table)
    if not layout.correct:
        gold = right_options(table, gold, choices)
    texts, questions = table.texts(layout.reply or layout.answer), table.texts(table.find(*QUESTION_NAMES))
    beside_reply = layout.reply and layout.answer and not layout.correct
    answers = [text or "" for text in table.texts(layout.answer)] if beside_reply else [None] * len(table)
    return list(map(RawReply, [text or "" for text in texts], gold, questions, choices, answers))


def _reply_scale(options: ImportOptions) -> Scale | None:
    if options.scale is None:
        return None
    units = units_named(options.scale)
    if units is None or units.name not in set(Scale):
        raise UserError(
            f"Replies cannot be read on --scale {options.scale}. "
            "Use percent, probability, categorical or binary."
        )
    return Scale(units.name)


def _check_not_rating(layout: Layout, group: Group, read: ReadReplies) -> None:
    """Without the prompt, "Confidence: 8" may be 8% or 8 out of 10."""
    values = _floats(read, "confidence")
    small = np.flatnonzero((values > 0) & (values <= RATING_TOP / 100))
    if read.scale is Scale.PERCENT and 2 * small.size > (values > 0).sum():
        raise UserError(
            f"{layout.table.where(group.rows[small[0]])}: most replies of {group} state a confidence of "
            f"{RATING_TOP} or less. Give --scale percent if those are percents. If they are ratings, "
            "put them in a column and give --confidence with a --scale such as 1-10."
        )


def _check_same_labels(layout: Layout, group: Group, read: ReadReplies, gold: list[tuple[str, ...]]) -> None:
    """Answers A to D against gold answers 0 to 3 are not all wrong."""
    given, right = set(filter(None, read.columns["answer"])), {a for row in group.rows for a in gold[row]}
    few = all(2 <= len(labels) <= min(10, len(group.rows) / 4) for labels in (given, right))
    if few and given.isdisjoint(right) and not any(read.columns["correct"]):
        raise UserError(
            f"{layout.table.where(group.rows[0])}: {group} answers {listed(sorted(given))}, but the gold "
            f"answers are {listed(sorted(right))}. Write both alike, or add a column of correctness."
        )


def _floats(read: ReadReplies, column: str) -> Floats:
    return np.array(read.columns[column], dtype=np.float64)


def _trial_columns(
    own: dict[str, Any], reading: Reading, read: ReadReplies | None, from_reply: bool
) -> dict[str, Any]:
    columns: dict[str, Any] = own | {SIGNAL_COLUMNS[reading.signal.name]: reading.values}
    graded_here = "correct" not in own
    if read:
        taken = ["answer", "cut_off", "correct", "matched_alias"] if graded_here else ["answer", "cut_off"]
        columns |= {n: pa.array(read.columns[n], SCHEMA.field(n).type, from_pandas=True) for n in taken}
        if "answer" in own and not graded_here:  # the answer that the file's own score is about
            columns["answer"] = own["answer"].fill_null(columns["answer"])
    ungraded = columns["correct"].is_null().to_numpy(zero_copy_only=False)
    lack = np.where(ungraded, 2, np.isnan(reading.values))
    columns |= {"status": pa.array(STATUSES).take(lack), "note": pa.array(NOTES).take(lack)}
    if read:
        # The reader's status and note stand wherever they speak of a value that was taken from it.
        statuses, notes = columns["status"].to_pylist(), columns["note"].to_pylist()
        for row, (status, note) in enumerate(zip(read.columns["status"], read.columns["note"], strict=True)):
            unfinished = status not in STATUSES
            if (from_reply if lack[row] == 1 else graded_here) and (unfinished or status == statuses[row]):
                statuses[row] = status if lack[row] else statuses[row]
                notes[row] = note or notes[row]
        columns |= {"status": statuses, "note": notes}
    return columns


def _cell(layout: Layout, group: Group, reading: Reading, *, several: bool) -> Cell:
    others = {column: group.values[column] for column in layout.by}
    parts = [group.values[layout.condition]] if layout.condition else []
    parts += [value if _speaks_for_itself(value) else f"{column} {value}" for column, value in others.items()]
    parts += [reading.origin] if several else []
    correctness = layout.correct or f"grading {layout.answer or layout.reply}"
    harness = f" ({layout.harness})" if layout.harness else ""
    return Cell(
        model=group.values[layout.model] if layout.model else layout.model_name or "",
        condition=", ".join(parts) or "imported",
        signals=(reading.signal,),
        benchmark=layout.benchmark or "not recorded",
        group=others,
        source=f"{layout.table.name}{harness}: correctness from {correctness}, "
        f"confidence from {reading.origin} ({reading.signal.format})",
    )


def _speaks_for_itself(value: str) -> bool:
    return value.casefold() not in ("true", "false", "yes", "no", "(blank)") and any(map(str.isalpha, value))
