"""How a policy's model is asked and its replies are read: with the study's own prompts and code."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
from pydantic import ValidationError

from confscreen.config.models import Model
from confscreen.config.section import first_problem
from confscreen.core.answer_form import AnswerForm
from confscreen.core.items import Item, stand_in
from confscreen.core.replies import Content, ItemReplies, Reply, Request, Turn
from confscreen.errors import UserError
from confscreen.grading.graders import GRADERS
from confscreen.inference.collection.turn_order import followed_by_ratings, turns_of
from confscreen.inference.engines import Engine, backend_for
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import Replies
from confscreen.inference.server.request_fields import in_place_of
from confscreen.ingest.replies.to_trials import Asked, Measurement, measure_item
from confscreen.policy.file_format import Prompting
from confscreen.reading.reply_labels import ReplyLabels

Generate = Callable[[Sequence[Request]], Iterable[tuple[Request, Reply]]]
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
FIRST_TURN_ONLY = {"rating": None, "samples": None}


@dataclass(frozen=True)
class Access:
    """What the application says of where the model runs, in place of what the file says."""

    weights: str | Path | None = None
    url: str | None = None
    api_key_env: str | None = None
    grading: str | None = None
    threads: int | None = None
    concurrency: int | None = None
    served_as: str | None = None

    def __post_init__(self) -> None:
        for name, count in (("threads", self.threads), ("concurrency", self.concurrency)):
            if count is not None and count < 1:
                raise UserError(f"{name} is {count}. Give at least 1.")


class Asking:
    """The requests for an item, and the reading of their replies. Any thread may use it."""

    def __init__(self, prompting: Prompting, form: AnswerForm, access: Access, *, follow_ups: bool) -> None:
        self._access, self._asked = access, _reading(prompting, access, follow_ups)
        self.model = model = _model(prompting, access)
        card = backend_for(model).card(model, fetch=True)
        assert card
        if not model.url and card.weights != prompting.weights:
            raise UserError(
                f"{model.source} is not the model that the policy was made for (weights {card.weights[:12]}, "
                f"not {prompting.weights[:12]}). Give the study's own with --weights, or run a new study."
            )
        probe = prompting.probe if follow_ups else prompting.probe.model_copy(update=FIRST_TURN_ONLY)
        self.conversation = Conversation(model, card, probe, prompting.seed)
        self.conversation.settle_role(prompting.role)
        passage = {"context": "-"} if prompting.context else {}
        example = stand_in([Item("", "", (), columns=passage, context_column="context", form=form)])
        if self.conversation.first(example).prompt != prompting.prompt:
            raise UserError(
                f"{model.source} would get another prompt than in the policy's study. Run the study again."
            )

    def start_engine(self) -> Engine:
        model, named = self.model, self._access.api_key_env
        if model.api_key_env and not named and urlsplit(model.url).hostname not in THIS_MACHINE:
            raise UserError(
                f"The policy would send the variable {model.api_key_env} to {model.url}, and no secret "
                "leaves this machine on a file's word. "
                f"If that is right, give --api-key-env {model.api_key_env}."
            )
        return backend_for(model).start(model, self.conversation.card, self._access.threads or _cores())

    def fill(self, items: Sequence[Item], made: Replies, generate: Generate) -> Iterator[Request]:
        """Adds the replies that these items lack, and yields each request once it has its reply."""
        talk = self.conversation
        for turn, requests in turns_of(talk, items, made):
            missing = made.missing(requests)
            if turn.turn is Turn.FIRST:
                missing = followed_by_ratings(missing, [talk], items, made)
            for request, reply in generate(missing) if missing else ():
                made.add(request, reply)
                yield request

    def measure(self, item: Item, replies: ItemReplies) -> list[Measurement]:
        """One for each of the item's parts."""
        return [measure_item(self._asked, self.conversation.role, part, replies) for part in item.parts]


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


def _model(prompting: Prompting, access: Access) -> Model:
    saved = prompting.model
    changes: dict[str, Any] = {}
    if saved.url:
        if access.weights:
            raise UserError("The policy was made for a server, so it takes --url and no --weights.")
        changes = {
            "url": access.url or saved.url,
            "api_key_env": access.api_key_env or saved.api_key_env,
            "concurrency": access.concurrency or saved.concurrency,
            "request": in_place_of(prompting.refused_fields) | (saved.request or {}) or None,
        }
    elif access.url or access.api_key_env or access.concurrency or access.served_as:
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
