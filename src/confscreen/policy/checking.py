"""Finding a policy's signal among newly labelled trials, and testing its promise on them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from confscreen.analysis.as_deployed import deployed_labels, deployed_values, rows_of
from confscreen.analysis.fitted_signals import combine
from confscreen.analysis.review import labelled_by
from confscreen.certify.recheck import Recheck, recheck
from confscreen.config.items_and_imports import Import
from confscreen.config.probes import Probe
from confscreen.core.answer_form import AnswerForm
from confscreen.core.cells import Signal
from confscreen.core.clusters import question_keys
from confscreen.core.hidden_states import state_rows
from confscreen.core.json_and_csv import read_record
from confscreen.core.trials import CHOOSING, CLASS, COPIES, PASSAGE, Decider, Trials
from confscreen.core.trials_file import read_trials
from confscreen.errors import UserError
from confscreen.grading.graders import GRADERS
from confscreen.ingest.answer_forms import read_bare
from confscreen.ingest.results.columns.policy_decisions import POLICY_ID, VALUE
from confscreen.ingest.results.finding import RecordFinder
from confscreen.ingest.results.groups import group_labels
from confscreen.ingest.results.loading import each_file, labelled_or_not, load_results, own_trials
from confscreen.ingest.review_sheets import read_sheets
from confscreen.policy.deciding import Policy
from confscreen.policy.file_format import EDITED, PolicyFile, SavedSignal
from confscreen.policy.from_study import fit_mark
from confscreen.policy.own_rows import own_rows
from confscreen.policy.records import HELPS, SOURCES, as_held, has_column, needed, signal_inputs
from confscreen.reading.result import WITHHELD
from confscreen.signals.combined import STATES
from confscreen.stats.counts import Bools, Floats
from confscreen.stats.terms import Kind
from confscreen.tables.file_bytes import Source, open_source
from confscreen.tables.json_paths import structured
from confscreen.tables.table import Table, listed

UNFITTED = "graded.parquet"  # beside a cell's trials, with what its fit was made from
ACCOUNT = "collect.json"  # beside them too
SAVED_DIGITS = range(8, 17)  # that a CSV file or a spreadsheet keeps of a number


@dataclass(frozen=True)
class _HowAsked:
    """The part of a cell's account that holds its prompts."""

    prompt: str
    probe: Probe


@dataclass(frozen=True)
class Checked:
    result: Recheck
    model: str  # of the trials
    condition: str
    learnt: int  # rows left out, because they made the policy


def check_policy(policy: Policy, files: Sequence[Import], reviewed: Sequence[str] = ()) -> Checked:
    saved = policy.saved
    if policy.threshold is None:
        why = EDITED if saved.promise == EDITED else policy.other_risks
        raise UserError(f"The policy has no certified threshold, so no promise to check. {why}")
    tables, answers, learnt = [], [], 0
    contents: dict[tuple[object, ...], Import] = {}
    for options, (trials, values) in zip(
        files, each_file(files, partial(trials_and_values, policy)), strict=True
    ):
        if reviewed:
            trials = _as_reviewed(trials, policy.answers(values), reviewed, several=len(files) > 1)
        if np.isnan(trials.numbers("correct")).all():
            raise UserError(
                f"{options.path} has no labels. Fill in a column `correct`, or give gold answers."
            )
        content = (values.tobytes(), trials.numbers("correct").tobytes(), *question_keys(trials))
        if contents.setdefault(content, options) is not options:
            raise UserError(
                f"{options.path} has the same rows as {contents[content].path}. Give one of them."
            )
        new = ~own_rows(saved, trials, values, deployed_labels(trials))
        learnt += int(np.count_nonzero(~new))
        answers.append(policy.answers(values)[new])
        tables.append(_for_pooling(trials, options.path).filter(new))
    cell = replace(trials.cell, labelled_at_random=files[0].unlabelled == "random" or bool(reviewed))
    rows = rows_of(Trials(cell, pa.concat_tables(tables)), np.where(np.concatenate(answers), 1, np.nan))
    return Checked(recheck(rows, 1, risk=policy.risk, delta=policy.delta), cell.model, cell.condition, learnt)


def trials_and_values(policy: Policy, options: Import) -> tuple[Trials, Floats]:
    """With the values of the policy's signal, which are NaN where there is no answer to give."""
    saved, source = policy.saved, open_source(options.path)
    own = own_trials(source)
    if own and not (options.confidence or options.uncertainty):
        _check_asked_alike(saved, own, source, options.model)
        trials, values = _from_trials_file(saved, own, source)
        ours = _in_group(saved, trials, source)
        trials, values = Trials(trials.cell, trials.table.filter(ours)), values[ours]
    else:
        inputs = (saved.signal, *(saved.fit.inputs if saved.fit else ()))
        options = options.but(missing=tuple({*options.missing, *(v for own in inputs for v in own.missing)}))
        trials, values = labelled_or_not(partial(_from_results_file, policy, source=source), options)
        if saved.prompting:
            values = np.where(_withheld(saved.form, trials), np.nan, values)
    return trials, values


def _as_reviewed(trials: Trials, answered: Bools, paths: Sequence[str], *, several: bool) -> Trials:
    if several:
        raise UserError("A sheet is drawn from one file. Give that one alone with --reviewed.")
    sheets = read_sheets(paths)
    for sheet in sheets:
        among, drawn_from = sheet.ticket.among, int(answered[: sheet.ticket.pool].sum())
        if among == "surest" or (among == "answered" and sheet.ticket.eligible != drawn_from):
            raise UserError(
                f"{sheet.name} is no sample of this policy's answers. Draw one with `review --policy`."
            )
    return labelled_by(trials, sheets)


def _for_pooling(trials: Trials, path: str) -> pa.Table:
    """A question is one item in all files, but an id holds only in its own."""
    names = trials.table.select(["question", "wording", "cluster"]).to_pydict().values()
    items = [
        key if question or wording else cluster and f"{path} {cluster}"
        for key, question, wording, cluster in zip(question_keys(trials), *names, strict=True)
    ]
    return pa.table(
        {
            "cluster": pa.array(items, pa.string()),
            "correct": pa.array(deployed_labels(trials)),
            PASSAGE: trials.table[PASSAGE],
            COPIES: trials.table[COPIES],
        }
    )


def _check_asked_alike(saved: PolicyFile, trials: Trials, source: Source, model: str | None) -> None:
    """A study's other cells hold the same columns, of other answers."""
    cell, ours = trials.cell, saved.prompting
    if cell.origin or not ours or not source.path:
        return
    if saved.model not in (cell.model, model):
        raise UserError(
            f"{source.name} holds trials of {cell.model}, and the policy is for {saved.model}. "
            f"If they are one model, give --model {saved.model}."
        )
    alike = cell.condition == saved.condition
    with suppress(OSError, ValueError):  # without the account, only the name is left to go by
        theirs = read_record(_HowAsked, source.path.with_name(ACCOUNT))
        further = [(probe.rating, probe.samples) for probe in (ours.probe, theirs.probe)]
        alike = theirs.prompt == ours.prompt and (further[0] == further[1] or not saved.signal.follow_ups)
    if not alike:
        raise UserError(
            f"{source.name} holds trials of {cell.condition}, and the policy is for the prompts of "
            f"{saved.condition}. Give trials of those prompts, in their cell's folder."
        )


def _in_group(saved: PolicyFile, trials: Trials, source: Source) -> Bools:
    """The trials of the policy's group, where the cell was not split as the policy's was."""
    table = Table(source.name, dict(zip(trials.table.column_names, trials.table.columns, strict=True)), [])
    rows = np.ones(len(trials.table), dtype=bool)
    for name, label in saved.group.items():
        if column := table.find(f"item_{name}", name):
            rows &= [own.casefold() == label.casefold() for own in group_labels(table, column)]
        elif trials.cell.origin and trials.cell.group.get(name, label).casefold() != label.casefold():
            rows[:] = False
    if not rows.any():
        raise UserError(f"{source.name} has no trials of {listed(saved.group.values())}. Give the policy's.")
    return rows


def _from_trials_file(saved: PolicyFile, trials: Trials, source: Source) -> tuple[Trials, Floats]:
    """Its own `combined` is of its own fit, which counts only if that is the policy's."""
    fit, signal = saved.fit, saved.signal
    held = {theirs.column: theirs for theirs in trials.cell.signals}
    for ours in fit.inputs if fit else [signal]:
        if ours.column in held:
            _check_units(held[ours.column], ours, source, "Give trials on the policy's scale.")
    if fit is None:
        if signal.column not in trials.table.column_names or np.isnan(trials.numbers(signal.column)).all():
            raise UserError(f"{source.name} has no values of {signal.name}. Give trials that have.")
        return trials, deployed_values(trials, signal.column)
    if signal.column in trials.table.column_names and fit_mark(trials) == fit.trials:
        if saved.rows is None:  # format 1 does not know its own rows
            trials = Trials(trials.cell, trials.table.filter(trials.numbers(CHOOSING) == 0))
        return trials, deployed_values(trials, signal.column)
    if fit.combination:
        needed = {*fit.combination.columns, *([STATES] if fit.combination.probe else [])}
        inputs = trials
        if not needed <= set(trials.table.column_names) and source.path:
            beside = source.path.with_name(UNFITTED)
            inputs = read_trials(beside) if beside.is_file() else trials
        whole = fit.combination.classes is None or _has_classes(inputs)
        if (
            whole
            and needed <= set(inputs.table.column_names)
            and inputs.table["reply"] == trials.table["reply"]
        ):
            probe = fit.combination.probe
            if not probe or state_rows(inputs.table[STATES][:1].to_pylist()).shape[1] == len(probe.weights):
                return trials, combine(fit.combination, inputs)
    raise UserError(
        f"{source.name} lacks what the policy's `{signal.name}` is computed from. "
        "Put its questions to `confscreen ask --items`, and check the output of that."
    )


def _from_results_file(policy: Policy, options: Import, source: Source) -> tuple[Trials, Floats]:
    saved, table = policy.saved, Table(source.name, {}, [])
    with suppress(UserError):  # the reader says what is wrong
        table = RecordFinder(source).find(options).table
    if set(table.texts(table.find(POLICY_ID))) - {saved.identity, None}:
        raise UserError(f"{source.name} holds another policy's values. Check it against that policy.")
    named = [*options.confidence, *options.uncertainty]
    if not (named or table.find(POLICY_ID)) and (
        found_again := _from_outputs(policy, options, source, table)
    ):
        return found_again
    own = saved.signal
    if saved.fit and len(named) == 1 and named[0].partition("=")[0].casefold() not in (own.name, VALUE):
        raise UserError(
            f"The policy decides on {own.name}, which is fitted, and not on {named[0]}. Leave that out; "
            f"or, if that column holds the fitted value, call it {own.name}."
        )
    usual = (VALUE if table.find(POLICY_ID) else None, own.file_column, own.name, own.column, VALUE)
    column = named[0] if len(named) == 1 else None if named else _column_of(table, *usual)
    wanted = [own] if column or not (saved.fit and saved.fit.inputs) else list(saved.fit.inputs)
    found = [column] if column else [_column_of(table, s.file_column, s.name) for s in wanted]
    changes: dict[str, object] = {
        "by": (*options.by, *(c for c in saved.group if c not in options.by and table.find(c))),
        "classes": saved.form.classes or False,
    }
    columns = [name for name in found if name] if all(found) and (column or not named) else []
    if columns:
        scaled = [_scaled(c, signal, options, table) for c, signal in zip(columns, wanted, strict=True)]
        changes |= {"confidence": tuple(scaled), "uncertainty": (), "scale": None}
    cells = _graded_as_the_study(saved, options.model_copy(update=changes), source)
    having = []
    for trials in cells:
        held = trials.cell.signals if columns else [_signal_in(trials, signal) for signal in wanted]
        if all(held):
            having.append((trials, [signal for signal in held if signal]))
    if not having:
        names = listed(signal.file_column or signal.name for signal in wanted)
        raise UserError(f"{source.name} has no {names}, which the policy goes by. Name it with --confidence.")
    trials, signals = having[_the_policys_cell(saved, [trials for trials, _ in having], source)]
    values = {}
    for theirs, ours in zip(signals, wanted, strict=True):
        _check_units(theirs, ours, source, f"Give --scale {ours.scale} if they are the same.")
        values[ours.column] = deployed_values(trials, theirs.column)
    if wanted != [own]:
        return trials, _combined(policy, trials, values, source)
    return trials, _unrounded(values[own.column], policy) if table.find(POLICY_ID) else values[own.column]


def _from_outputs(
    policy: Policy, options: Import, source: Source, table: Table
) -> tuple[Trials, Floats] | None:
    """By the reading that made the policy, where the file has the outputs that this needs."""
    saved = policy.saved
    if not saved.outputs:
        return None
    given = {role: value for role, value in options.said().items() if role in (*SOURCES, *HELPS)}
    roles = saved.outputs.but(**given)
    if roles.confidence:
        roles = roles.but(confidence=(f"{roles.reply}={roles.confidence[0].rpartition('=')[2]}",))
    if not (held := as_held(roles, table)):
        if saved.fit and roles.logprobs and not table.find(VALUE, saved.signal.name):
            raise UserError(
                f"{source.name} lacks {listed(needed(roles))}. Name them with --reply and --logprobs."
            )
        return None
    columns, derived = signal_inputs(saved)
    scaled = [_scaled(signal.file_column or "", signal, options, table) for signal in columns]
    by = (*options.by, *(c for c in saved.group if c not in options.by and table.find(c)))
    changes = held.said() | {"confidence": (*held.confidence, *scaled), "scale": None, "by": by}
    cells = load_results(options.but(**changes, classes=saved.form.classes or False), source)
    trials = cells[_the_policys_cell(saved, cells, source)]
    values = {column: deployed_values(trials, column) for column in derived}
    for ours, theirs in zip(columns, (s for s in trials.cell.signals if s.file_column), strict=True):
        _check_units(theirs, ours, source, f"Give --scale {ours.scale} if they are the same.")
        values[ours.column] = deployed_values(trials, theirs.column)
    return trials, _combined(policy, trials, values, source) if saved.fit else values[saved.signal.column]


def _combined(policy: Policy, trials: Trials, values: dict[str, Floats], source: Source) -> Floats:
    if policy.takes_class and not _has_classes(trials):
        raise UserError(
            f"{source.name} has no predicted classes, which the policy goes by. "
            f"Give it the column {policy.saved.answer_column or 'prediction'}."
        )
    return policy.combine(values, trials.table[CLASS].to_pylist())


def _column_of(table: Table, *names: str | None) -> str | None:
    """The first of these that holds single values. It may be a path."""
    for name in filter(None, names):
        found = table.find(name)
        if found and not isinstance(structured(table.first(found)), list | dict):
            return found
        if not found and re.search(r"[.\[]", name) and has_column(table, name):
            return name
    return None


def _withheld(form: AnswerForm, trials: Trials) -> Bools:
    """The answers that a study's policy would not have passed on, whatever their values."""
    answers = trials.table["answer"].to_pylist()
    barred = {answer for answer in set(answers) if answer and read_bare(answer, form).status in WITHHELD}
    return np.array([answer in barred for answer in answers], dtype=bool)


def _has_classes(trials: Trials) -> bool:
    return bool(trials.table[CLASS].null_count < len(trials.table))


def _check_units(theirs: Signal, ours: SavedSignal, source: Source, remedy: str) -> None:
    if (
        theirs.units != ours.units
        and not {theirs.kind, ours.units.kind} <= {Kind.PROBABILITY, Kind.BINARY}
        and not theirs.kind is ours.units.kind is Kind.SCORE
    ):
        raise UserError(
            f"{source.name} has {ours.name} as {theirs.units.description}, and the policy as "
            f"{ours.units.description}. {remedy}"
        )


def _unrounded(values: Floats, policy: Policy) -> Floats:
    """Saved as 0.333333333, a third must still reach a threshold of a third."""
    assert policy.threshold is not None
    limit = policy.saved.signal.units.to_unit(policy.threshold)
    return np.where(np.isin(values, [float(f"{limit:.{n}g}") for n in SAVED_DIGITS]), limit, values)


def _scaled(column: str, signal: SavedSignal, options: Import, table: Table) -> str:
    """New values may not span their scale, so it is given. But a probability may now be a percent."""
    if "=" in column and column not in table.columns:
        return column
    is_open = signal.units.kind is Kind.PROBABILITY and not table.find(POLICY_ID)
    scale = options.scale or (None if is_open else signal.scale)
    return f"{column}={scale}" if scale else column


def _graded_as_the_study(saved: PolicyFile, options: Import, source: Source) -> list[Trials]:
    cells = load_results(options, source)
    by_rules = any(Decider.RULES in trials.table["decided_by"].to_pylist() for trials in cells)
    if not by_rules or options.grading or not saved.prompting:
        return cells
    if saved.prompting.judged or saved.prompting.grading not in GRADERS:
        raise UserError(
            "The policy's study was graded by a judge or by your own code, which rules may not agree with. "
            f"Give {source.name} a column `correct`, or name a grader with --grading."
        )
    return load_results(options.model_copy(update={"grading": saved.prompting.grading}), source)


def _signal_in(trials: Trials, wanted: SavedSignal) -> Signal | None:
    same = (
        s for s in trials.cell.signals if s.name == wanted.name and s.lower_is_surer == wanted.lower_is_surer
    )
    return next(same, None)


def _the_policys_cell(saved: PolicyFile, cells: Sequence[Trials], source: Source) -> int:
    """A file's only model may be named after the file, so names count only where there is a choice."""
    left = [
        (index, trials.cell)
        for index, trials in enumerate(cells)
        if all(
            trials.cell.group.get(c, label).casefold() == label.casefold() for c, label in saved.group.items()
        )
    ]
    if len({cell.model for _, cell in left}) > 1:
        left = [(index, cell) for index, cell in left if cell.model.casefold() == saved.model.casefold()]
    if len(left) > 1:
        # A study's `imports` put their own name in front of a condition.
        left = [
            (index, cell) for index, cell in left if f", {saved.condition}".endswith(f", {cell.condition}")
        ]
    if len(left) != 1:
        held = listed(f"{trials.cell.model} / {trials.cell.condition}" for trials in cells)
        raise UserError(
            f"{source.name} holds {held}, and the policy is for {saved.model} / {saved.condition}. "
            "Give a file with its rows alone."
        )
    return left[0][0]
