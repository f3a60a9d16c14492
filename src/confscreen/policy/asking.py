"""Putting new items to a policy's model, with the study's own prompts, engine and reading."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
from pydantic import ValidationError

from confscreen.config.items_and_imports import NONE
from confscreen.config.models import Model
from confscreen.config.section import first_problem
from confscreen.core.answer_form import AnswerForm
from confscreen.core.items import OPTION_PLACEHOLDERS, Item, stand_in
from confscreen.core.placeholders import placeholder_key
from confscreen.core.replies import Content, Reply, Turn
from confscreen.errors import UnclearError, UserError
from confscreen.grading.graders import GRADERS
from confscreen.inference.collection.turn_order import followed_by_ratings, item_replies, turns_of
from confscreen.inference.engines import backend_for
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import Replies
from confscreen.ingest.items.fields import gold_values, take_fields
from confscreen.ingest.items.forms import gold_classes
from confscreen.ingest.items.named_columns import with_answer, with_id, with_options, with_question
from confscreen.ingest.items.rows import in_set, items_in
from confscreen.ingest.replies.to_trials import Asked, Measurement, measure_item
from confscreen.policy.file_format import Prompting
from confscreen.reading.reply_labels import ReplyLabels
from confscreen.tables.json_paths import with_field
from confscreen.tables.table import Table

Answered = tuple[Item, Reply, list[Measurement]]
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
FIRST_TURN_ONLY = {"rating": None, "samples": None}
UNCHECKED = (
    "A server's weights cannot be checked, and the promise holds only while they are the study's. "
    "Test it now and then with `confscreen check`."
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Access:
    """What the application says of where the model runs, in place of what the file says."""

    weights: str | Path | None = None
    url: str | None = None
    api_key_env: str | None = None
    grading: str | None = None
    threads: int | None = None


def items_to_ask(prompting: Prompting, form: AnswerForm, table: Table) -> list[Item]:
    """One for each row, read as a study reads its items. Gold answers may be absent."""
    try:
        return _items(prompting, form, table)
    except UnclearError as doubt:
        raise UserError(f"{doubt} Give the columns the names that they had in the policy's study.") from None


def _held(table: Table, name: str | None) -> str | None:
    """A column that the study named, if these rows have it too."""
    with suppress(UserError):
        return name if name in (None, NONE) or with_field(table, str(name), "") else None
    return None


def _items(prompting: Prompting, form: AnswerForm, table: Table) -> list[Item]:
    question, answer = _held(table, prompting.question), _held(table, prompting.answer)
    table = with_id(table, _held(table, prompting.id))
    if any(_held(table, name) for name in prompting.options):
        table = with_options(table, prompting.options)
    table = with_question(table, question, [*prompting.columns, *(field.name for field in form.fields)])
    gold: list[tuple[str, ...]] | None = None
    if form.fields:
        gold = [()] * len(table)
        with suppress(UserError):  # the rows have no gold answers
            table, values = take_fields(table, prompting.answer, form.names)
            gold = gold_values(values)
    else:
        table = with_answer(table, answer, prompting.columns)
    context = prompting.context and (_held(table, prompting.context) or table.find("context"))
    present = set(map(placeholder_key, table.columns))
    for column in prompting.columns:
        if placeholder_key(column) not in present:
            raise UserError(f"The policy's prompt holds `{column}`. Give it for {table.name}.")
    wanted = dict.fromkeys(prompting.columns, "of the policy")
    items = items_in(table, context or not prompting.hides_context, wanted, labelled=False)
    items = in_set(items, form, gold_classes(table, items, form.classes, new=True) if form.classes else gold)
    for index, item in enumerate(items):
        where = table.where(index) if len(items) > 1 else table.name
        if item.context and not prompting.context:
            raise UserError(
                f"The policy was made without passages. Leave `{item.context_column}` out of {where}."
            )
        if prompting.needs_context and not item.context:
            raise UserError(f"The policy's prompt holds a passage. Give `{prompting.context}` for {where}.")
        if prompting.probe.weigh_options and not item.options:
            raise UserError(f"The policy weighs a question's options. Give `options` for {where}.")
    if not prompting.context:
        return items
    return [
        replace(
            item, columns=item.columns | {prompting.context: item.context}, context_column=prompting.context
        )
        for item in items
    ]


def as_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    listing = (*OPTION_PLACEHOLDERS, "question", "messages")

    def cell(name: str, value: Any) -> Any:
        is_list = isinstance(value, tuple) or (name in listing and getattr(value, "ndim", 0) > 0)
        return list(value) if is_list else value

    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [cell(name, row.get(name)) for row in rows] for name in names}
    return Table("the question" + ("s" if len(rows) > 1 else ""), columns, range(1, len(rows) + 1)).unnested()


class Answerer:
    """A loaded model. Its replies are kept nowhere."""

    def __init__(self, prompting: Prompting, form: AnswerForm, access: Access, *, follow_ups: bool) -> None:
        self._asked = _reading(prompting, access, follow_ups)
        model = _model(prompting.model, access)
        backend = backend_for(model)
        card = backend.card(model, fetch=True)
        assert card
        if model.url:
            log.warning(UNCHECKED)
        elif card.weights != prompting.weights:
            raise UserError(
                f"{model.source} is not the model that the policy was made for (weights {card.weights[:12]}, "
                f"not {prompting.weights[:12]}). Give the study's own with --weights, or run a new study."
            )
        probe = prompting.probe if follow_ups else prompting.probe.model_copy(update=FIRST_TURN_ONLY)
        self._conversation = Conversation(model, card, probe, prompting.seed)
        self._conversation.settle_role(prompting.role)
        passage = {"context": "-"} if prompting.context else {}
        example = stand_in([Item("", "", (), columns=passage, context_column="context", form=form)])
        if self._conversation.first(example).prompt != prompting.prompt:
            raise UserError(
                f"{model.source} would get another prompt than in the policy's study. Run the study again."
            )
        self._engine = backend.start(model, card, access.threads or _cores())

    def close(self) -> None:
        self._engine.close()

    def measure(self, items: Sequence[Item]) -> Iterator[Answered]:
        """Each item's first reply, and its parts' measurements. A failure comes after the finished items."""
        talk, made = self._conversation, Replies(self._conversation.card.weights)
        try:
            for turn, requests in turns_of(talk, items, made):
                missing = made.missing(requests)
                if turn.turn is Turn.FIRST:
                    missing = followed_by_ratings(missing, [talk], items, made)
                for request, reply in self._engine.generate(missing) if missing else ():
                    made.add(request, reply)
        except (UserError, KeyboardInterrupt):
            yield from self._finished(items, made)
            raise
        yield from self._finished(items, made)

    def _finished(self, items: Sequence[Item], made: Replies) -> Iterator[Answered]:
        for item in items:
            if replies := item_replies(self._conversation, item, made):
                role = self._conversation.role
                yield item, replies.first, [measure_item(self._asked, role, p, replies) for p in item.parts]


def _reading(prompting: Prompting, access: Access, follow_ups: bool) -> Asked:
    contents = [c for c in prompting.contents if follow_ups or c is not Content.SAMPLES]
    # Another grader would give other values than those that were certified.
    grading = prompting.grading if prompting.grading in GRADERS else access.grading
    if Content.SAMPLES in contents and prompting.grading not in GRADERS and grading in (None, *GRADERS):
        raise UserError(
            f"The policy compares answers by the grader {prompting.grading!r:.80}, and code is never run on "
            "a file's word. If you trust it, name it yourself with --grading."
        )
    labels = ReplyLabels(**prompting.labels.model_dump())
    return Asked(prompting.probe, contents, grading or prompting.grading, labels)


def _model(saved: Model, access: Access) -> Model:
    changes: dict[str, Any] = {}
    if saved.url:
        if access.weights:
            raise UserError("The policy was made for a server, so it takes --url and no --weights.")
        url = access.url or saved.url
        if saved.api_key_env and not access.api_key_env and urlsplit(url).hostname not in THIS_MACHINE:
            raise UserError(
                f"The policy would send the variable {saved.api_key_env} to {url}, and no secret leaves this "
                f"machine on a file's word. If that is right, give --api-key-env {saved.api_key_env}."
            )
        changes = {"url": url, "api_key_env": access.api_key_env or saved.api_key_env}
    elif access.url or access.api_key_env:
        raise UserError("The policy was made for local weights, so it takes --weights and no server.")
    elif access.weights:
        changes = {"path": str(access.weights), "hub": None, "file": None, "revision": None}
        if not Path(access.weights).expanduser().is_dir():
            changes["quantize"] = Model.model_fields["quantize"].default
    elif saved.path and not Path(saved.path).exists():
        raise UserError(f"The policy's weights are not at {saved.path}. Say where they are with --weights.")
    try:
        return Model(**saved.model_dump() | changes)
    except ValidationError as error:
        raise UserError(f"{first_problem(error)}.") from None


def _cores() -> int:
    """Those that this process may use. Hyperthreads only slow llama.cpp."""
    process, physical = psutil.Process(), psutil.cpu_count(logical=False) or 1
    return min(physical, len(process.cpu_affinity())) if hasattr(process, "cpu_affinity") else int(physical)
