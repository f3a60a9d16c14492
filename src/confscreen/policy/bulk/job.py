"""Asking every row of a file, with its progress shown and each finished row kept."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from confscreen.core.files import sha256
from confscreen.core.items import Item
from confscreen.core.json_and_csv import Row, plain_rows
from confscreen.core.replies import digest
from confscreen.core.status_line import StatusLine, time_left
from confscreen.errors import UserError
from confscreen.grading.graders import GRADERS
from confscreen.inference.engines import ItemRefusedError
from confscreen.ingest.results.columns.policy_decisions import CLUSTER, CONTEXT
from confscreen.policy.bulk.in_order import InOrder
from confscreen.policy.bulk.journal import Finished, Journal, Work
from confscreen.policy.bulk.questions import Question, Questions
from confscreen.policy.deciding import Policy
from confscreen.policy.decision import Decision
from confscreen.policy.traffic.decision_rows import (
    Layout,
    Style,
    kept_names,
    own_columns,
    rows_of,
    unasked_row,
)
from confscreen.policy.traffic.watching import NO_SHIFT, NOT_WATCHED, Watch
from confscreen.tables.streaming import RowStream
from confscreen.tables.table import as_text

Keep = Callable[[Finished], None]
MOST_REFUSED = 32  # rows in a row, before the fault is taken for the server's
TICK = 0.5  # seconds
SORTED = "A sorted file can look so too: `confscreen check` tests all its rows together."


@dataclass(frozen=True)
class JobOptions:
    style: Style
    grading: str | None = None  # for gold answers, in place of the study's grader
    cluster: str | None = None  # the input's column
    keep_going: bool = False


class Job:
    def __init__(self, policy: Policy, stream: RowStream, options: JobOptions) -> None:
        self._policy, self._stream, self._options = policy, stream, options
        self._watch, self._line, self._policy_id = Watch(policy), StatusLine(), policy.saved.identity
        self._questions = Questions(policy, stream, keep_going=options.keep_going)
        prompting, survey, names = policy.prompting, self._questions.survey, self._questions.names
        trusted = prompting.grading if prompting.grading in GRADERS and not prompting.judged else None
        self._grading = (options.grading or trusted) if survey.has_gold else None
        self._cluster = names.named(options.cluster, "--cluster") if options.cluster else None
        self._cluster = self._cluster or (CLUSTER if CLUSTER in survey.columns else None)
        fields = bool(policy.saved.form.fields)
        own = own_columns(
            fields=fields,
            options=survey.has_options,
            context=bool(prompting.context),
            cluster=bool(self._cluster),
            correct=bool(self._grading),
        )
        sources = {
            "id": self._questions.id_column,
            "question": self._questions.question_column,
            CONTEXT: next(iter(names.matches(prompting.context or "", CONTEXT)), None),
            CLUSTER: self._cluster,
        }
        # Where one of ours has an input column's name and holds the same, one of them is enough.
        same = {name for name in own if sources.get(name) == name and survey.columns.get(name)}
        same |= {"options"} & set(own)
        self._kept = kept_names([name for name in survey.columns if name not in same], fields=fields)
        columns = sorted([*own, *self._kept.values()], key=lambda name: name == "correct")  # it comes last
        self._layout = Layout(options.style, columns)

    def to_stream(self, write: Callable[[str], None]) -> list[str]:
        """Returns a summary for people, like `to_file`."""
        order = InOrder(self._layout, self._watch, write)
        try:
            self._ask(order, order.take)
        except (UserError, KeyboardInterrupt):
            order.write_early_rows()
            raise
        return self._summary(order)

    def to_file(self, out: Path) -> list[str]:
        settings = [self._policy.risk, self._grading, self._cluster]
        work = Work(
            digest(self._policy.saved.model_dump(mode="json")), sha256(self._stream.path), digest(settings)
        )
        with Journal(out, work) as journal:
            if journal.summary:
                return [f"{out} was finished before, so nothing was asked.", *journal.summary]
            order = InOrder(self._layout, self._watch, journal.write)
            for finished in journal.replay():
                order.take(finished)
            if len(order):
                self._line.say(f"Going on after {len(order):,} finished rows.")

            def keep(finished: Finished) -> None:
                journal.note(finished)
                order.take(finished)

            self._ask(order, keep)
            journal.close_with(summary := self._summary(order))
        return summary

    def _ask(self, order: InOrder, keep: Keep) -> None:
        survey, questions = self._questions.survey, enumerate(self._questions)
        if survey.faults:
            self._line.say(
                f"{survey.faults:,} of {survey.rows:,} rows cannot be asked. Each gets its reason."
            )

        def unfinished() -> Iterator[tuple[tuple[int, Question, list[int]], Item]]:
            while not self._doubts_the_model(order) and (entry := next(questions, None)):
                place, question = entry
                if place not in order and question.item:
                    yield (place, question, list(order.refused)), question.item
                elif place not in order:
                    keep(Finished(place, self._unasked(question, str(question.fault))))

        show = self._progress(order)
        try:
            # Refusals come sooner than replies, so one that was still under way may end the doubt.
            while len(order) < survey.rows and not self._doubts_the_model(order):
                with closing(self._policy.decisions(unfinished())) as outcomes:
                    for (place, question, refused), outcome in outcomes:
                        self._stop_at_another_model()
                        keep(replace(self._finished(place, question, outcome), sent_after=refused))
                        show()
        finally:
            self._line.clear()
        self._settle_refusals(order, keep)

    def _finished(self, place: int, question: Question, outcome: Decision | ItemRefusedError) -> Finished:
        if isinstance(outcome, ItemRefusedError):
            return Finished(place, self._unasked(question, outcome.reason), refused=True)
        assert question.item
        rows = rows_of(question.item, outcome, self._policy_id, self._grading)
        return Finished(place, self._with_input(rows, question))

    def _stop_at_another_model(self) -> None:
        """Each further row would be paid for only to abstain."""
        if (names := self._policy.server.other_models) and not self._options.keep_going:
            raise UserError(
                f"The job stops, since the server reports another model, {names[0]!r:.80}. Run it again once "
                "that is mended or with --served-as, or give --keep-going to abstain from that model's rows."
            )

    def _doubts_the_model(self, order: InOrder) -> bool:
        survey = self._questions.survey
        most = min(MOST_REFUSED, survey.rows - survey.faults)
        return order.refused_running >= most and not self._options.keep_going

    def _settle_refusals(self, order: InOrder, keep: Keep) -> None:
        """The last ones. If the fault may be the model's, a later run asks them again."""
        in_doubt = self._doubts_the_model(order)
        for place, rows in list(order.refused.items()):
            keep(Finished(place, [] if in_doubt else rows))
        if in_doubt:
            raise UserError(
                f"The model refused one row after another, as {rows[0]['id']}: {rows[0]['reason']}. "
                "If the rows are at fault, give --keep-going."
            )

    def _progress(self, order: InOrder) -> Callable[[], None]:
        total, before = self._questions.survey.rows, len(order)
        started = due = time.monotonic()
        alarm = None

        def show() -> None:
            nonlocal due, alarm
            if not alarm and (alarm := self._watch.alarm):
                self._line.say(f"Alarm. {alarm} The job goes on.")
            if (now := time.monotonic()) >= due:
                due, done = now + TICK, len(order)
                left = (
                    (now - started) * (total - done) / (done - before) if now - started > 4 * TICK else None
                )
                self._line.show(f"{time_left(left)} | {done:,}/{total:,} rows")

        return show

    def _unasked(self, question: Question, reason: str) -> list[Row]:
        cells, item = question.row.cells, question.item
        text = item.transcript if item else as_text(cells.get(self._questions.question_column or ""))
        row = unasked_row(question.id, text, reason, self._policy_id)
        given = {name: cells.get(name) for name in ("options", CONTEXT) if name not in self._kept}
        return self._with_input([row | given], question)

    def _with_input(self, rows: list[Row], question: Question) -> list[Row]:
        cells = question.row.cells
        given = {name: cells.get(column) for column, name in self._kept.items()}
        given[CLUSTER] = as_text(cells.get(self._cluster or ""))
        # A journal's rows must equal these, so they hold only what JSON can.
        plain: list[Row] = json.loads(json.dumps(plain_rows([row | given for row in rows]), default=as_text))
        return plain

    def _summary(self, order: InOrder) -> list[str]:
        counts, watch = order.counts, self._watch
        lines = [f"Answered {counts.answered:,}, and abstained from {counts.abstained:,}."]
        if counts.unasked:
            lines[0] += f" {counts.unasked:,} could not be asked: see `error` and `reason`."
        if watch.alarm:
            return [*lines, f"Alarm. {watch.alarm} That holds for the rows before the alarm too. {SORTED}"]
        if watch.promise:
            lines.append(f"Promise: {watch.promise}.")
            lines.append(NOT_WATCHED if watch.seen is None else NO_SHIFT)
        return lines
