"""Testing new rows: their signal for a shift, and their labels against the promise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from confscreen.analysis.as_deployed import deployed_labels, rows_of
from confscreen.analysis.review import labelled_by, rows_covered
from confscreen.certify.recheck import Recheck, recheck
from confscreen.config.items_and_imports import Import
from confscreen.core.clusters import question_keys
from confscreen.core.trials import COPIES, PASSAGE, Trials
from confscreen.errors import UserError
from confscreen.ingest.results.loading import each_file
from confscreen.ingest.review_sheets import Sheet, read_sheets
from confscreen.policy.checking.new_trials import trials_and_values
from confscreen.policy.deciding import Policy
from confscreen.policy.file_format import EDITED
from confscreen.policy.own_rows import own_rows
from confscreen.policy.traffic.watching import Shift, shift_of
from confscreen.reading.result import Status
from confscreen.stats.counts import Bools


@dataclass(frozen=True)
class Checked:
    result: Recheck
    model: str  # of the trials
    condition: str
    learnt: int  # rows left out, because they made the policy
    after_sheets: int  # rows that came after the sheets were drawn
    labelled: bool  # any row is
    shift: Shift | None  # None where the policy keeps no spread of its signal

    @property
    def gap(self) -> float | None:
        return self.shift.gap if self.shift else None


def check_policy(policy: Policy, files: Sequence[Import], reviewed: Sequence[str] = ()) -> Checked:
    saved = policy.saved
    if policy.threshold is None:
        why = EDITED if saved.promise == EDITED else policy.other_risks
        raise UserError(f"The policy has no certified threshold, so no promise to check. {why}")
    tables, answers, sureness, asked, learnt = [], [], [], [], 0
    labelled, sheets = False, read_sheets(reviewed)
    contents: dict[tuple[object, ...], Import] = {}
    loaded = each_file(files, partial(trials_and_values, policy, labels_count=not reviewed))
    for options, (trials, values) in zip(files, loaded, strict=True):
        if reviewed:
            trials = _as_reviewed(trials, policy.answers(values), sheets, several=len(files) > 1)
        content = (values.tobytes(), trials.numbers("correct").tobytes(), *question_keys(trials))
        if contents.setdefault(content, options) is not options:
            raise UserError(
                f"{options.path} has the same rows as {contents[content].path}. Give one of them."
            )
        new = ~own_rows(saved, trials, values, deployed_labels(trials))
        learnt += int(np.count_nonzero(~new))
        answers.append(policy.answers(values)[new])
        sureness.append(policy.sureness(values)[new])
        asked.append(_were_asked(trials)[new])
        labelled = labelled or not np.isnan(trials.numbers("correct")).all()
        tables.append(_for_pooling(trials, options.path).filter(new))
    cell = replace(trials.cell, labelled_at_random=files[0].unlabelled == "random" or bool(reviewed))
    rows = rows_of(Trials(cell, pa.concat_tables(tables)), np.where(np.concatenate(answers), 1, np.nan))
    if not (labelled or saved.spread):
        raise UserError(f"{files[0].path} has no labels. Fill in a column `correct`, or give gold answers.")
    result = recheck(rows, 1, risk=policy.risk, delta=policy.delta)
    traffic = replace(rows, sureness=np.concatenate(sureness)).part(np.concatenate(asked))
    # People are often given only the answers, and those are surer than the traffic that they came from.
    is_sample = labelled and result.coverage == 1
    shift = shift_of(policy, traffic, answered_only=is_sample)
    later = max(0, len(values) - rows_covered(sheets)) if sheets and labelled else 0
    return Checked(result, cell.model, cell.condition, learnt, later, labelled, shift)


def _were_asked(trials: Trials) -> Bools:
    """All but the rows that `confscreen ask` could not put to the model, which alone have no wording."""
    unworded, unanswered = (np.array(trials.table[name].is_null()) for name in ("wording", "answer"))
    return np.asarray(~(unworded & unanswered & trials.has_status(Status.NOT_ATTEMPTED)) | unworded.all())


def _as_reviewed(trials: Trials, answered: Bools, sheets: Sequence[Sheet], *, several: bool) -> Trials:
    if several:
        raise UserError("A sheet is drawn from one file. Give that one alone with --reviewed.")
    for sheet in sheets:
        among, drawn_from = sheet.ticket.among, int(answered[: sheet.ticket.pool].sum())
        if among == "surest" or (among == "answered" and sheet.ticket.eligible != drawn_from):
            raise UserError(
                f"{sheet.name} is no sample of this policy's answers. Draw one with `review --policy`."
            )
    return labelled_by(trials, sheets, answered)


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
