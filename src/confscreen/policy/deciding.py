"""A policy at work in an application."""

import asyncio
import os
from collections.abc import Generator, Hashable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from math import isnan, nan
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from confscreen.analysis.fitted_signals import combined_for
from confscreen.certify.promise import promise_sentence
from confscreen.core.items import Item
from confscreen.core.placeholders import placeholder_key
from confscreen.core.replies import ItemReplies
from confscreen.errors import UserError
from confscreen.inference.engines import ItemRefusedError
from confscreen.ingest.answer_forms import read_bare
from confscreen.ingest.replies.to_trials import Measurement
from confscreen.policy.answerers import Answerer, Pending, start_answerer
from confscreen.policy.asking import Access, Asking
from confscreen.policy.decision import Decision, of_document, withheld
from confscreen.policy.file_format import Offer, PolicyFile, Prompting, read_policy
from confscreen.policy.given_values import combine_given, given_value, takes_class, value_and_answer
from confscreen.policy.many_items import Feeder, Tag
from confscreen.policy.new_items import Question, as_table, items_to_ask
from confscreen.policy.own_calls import (
    check_one_response_suffices,
    replies_in,
    request_keywords,
    response_json,
)
from confscreen.policy.served_model import ServedModel
from confscreen.reading.result import WITHHELD
from confscreen.tables.table import as_text, listed

LOCAL_LOT = 256  # items of a stream that a local model gets together


class Policy:
    """Answers a question where its signal reaches the certified threshold, and abstains elsewhere."""

    def __init__(self, saved: PolicyFile, risk: float | None = None, access: Access | None = None) -> None:
        self.saved, self.risk = saved, saved.risk if risk is None else risk
        self._offer = next((offer for offer in saved.menu if offer.risk == self.risk), None)
        if self._offer is None and self.risk != saved.risk:
            raise UserError(f"The policy has no threshold for the risk {risk}. {self.other_risks}")
        self._access, self._lock = access or Access(), Lock()
        self._answerers: dict[int, Answerer] = {}  # by process, since a fork has none of its parent's threads
        self.server = ServedModel(saved.prompting, self._access.served_as)

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        risk: float | None = None,
        weights: str | Path | None = None,
        url: str | None = None,
        api_key_env: str | None = None,
        grading: str | None = None,
        threads: int | None = None,
        concurrency: int | None = None,
        served_as: str | None = None,
    ) -> Self:
        """`risk` picks another row of the menu. The model is loaded by the first question, and then kept."""
        access = Access(weights, url, api_key_env, grading, threads, concurrency, served_as)
        return cls(read_policy(Path(path)), risk, access)

    @property
    def threshold(self) -> float | None:
        """None if none could be certified. The policy then abstains from everything."""
        return self._offer.threshold if self._offer else None

    @property
    def coverage(self) -> float:
        """The share that it answers of the rows that certified it."""
        return self._offer.coverage if self._offer else 0.0

    @property
    def delta(self) -> float:
        return self.saved.delta

    @property
    def menu(self) -> tuple[Offer, ...]:
        return self.saved.menu

    @property
    def promise(self) -> str | None:
        return promise_sentence(self.risk, self.delta, self.saved.basis) if self._offer else None

    @property
    def other_risks(self) -> str:
        risks = listed(f"{offer.risk:g}" for offer in self.menu)
        return f"--risk can be one of: {risks}." if risks else "No risk could be certified."

    def __repr__(self) -> str:
        saved = self.saved
        terms = f"threshold {self.threshold:.4g}, {self.promise}" if self._offer else "no certified threshold"
        return f"Policy({saved.model} / {saved.condition} / {saved.signal.name}: {terms})"

    def ask(self, question: Question, **columns: Any) -> Decision:
        """`columns` are the item's others, such as `options`, `context` or a placeholder of the prompt.

        Threads may ask at once. Their calls to a server overlap, and at a local model they share batches.
        """
        item = self.item(question, columns)
        [pending] = self._submit([item])
        try:
            return self._read(item, pending.result())
        finally:
            pending.cancel()  # after Ctrl-C

    async def ask_async(self, question: Question, **columns: Any) -> Decision:
        return await self.answer_async(self.item(question, columns))

    def ask_all(self, items: Iterable[Question | Mapping[str, Any]]) -> list[Decision]:
        """Questions, or rows with `question` and other columns, or a DataFrame. They are asked in batches.

        The policy abstains from one that the model refuses, as for its length, unless it refuses them all.
        """
        given = items.to_dict("records") if hasattr(items, "to_dict") and hasattr(items, "columns") else items
        rows = [given] if isinstance(given, str | Mapping) else given
        table = as_table([row if isinstance(row, Mapping) else {"question": row} for row in rows])
        return self.answer(items_to_ask(self.prompting, self.saved.form, table)) if len(table) else []

    def request(self, question: Question, **columns: Any) -> dict[str, Any]:
        """The keywords for `client.chat.completions.create` that put the question as the study would."""
        check_one_response_suffices(self.saved, self.prompting)
        return request_keywords(self._asking, self.item(question, columns))

    def decide_response(self, response: Any, /, question: Question, **columns: Any) -> Decision:
        """For the response to `request(question, **columns)`: the client's object, or its JSON."""
        if self.saved.outputs:  # of a results file that held such responses
            return self.decide(response_json(response))
        check_one_response_suffices(self.saved, self.prompting)
        item = self.item(question, columns)
        return self._read(item, replies_in(response, self.saved, self._asking, item))

    def item(self, question: Question, columns: Mapping[str, Any]) -> Item:
        return items_to_ask(self.prompting, self.saved.form, as_table([{"question": question, **columns}]))[0]

    def answer(self, items: Sequence[Item]) -> list[Decision]:
        outcomes = dict(self.decisions(enumerate(items), together=len(items)))
        ordered = [outcomes[place] for place in range(len(items))]
        refusals = [own for own in ordered if isinstance(own, ItemRefusedError)]
        if refusals and len(refusals) == len(items):
            raise refusals[0]
        return [self.unasked(own.reason) if isinstance(own, ItemRefusedError) else own for own in ordered]

    async def answer_async(self, item: Item) -> Decision:
        [pending] = await asyncio.to_thread(self._submit, [item])  # the model may have to be loaded
        return self._read(item, await asyncio.wrap_future(pending))

    def decisions(
        self, entries: Iterable[tuple[Tag, Item]], *, together: int = LOCAL_LOT
    ) -> Generator[tuple[Tag, Decision | ItemRefusedError], None, None]:
        """In the order in which they finish. A question is asked once among so many `together`."""
        model, shown = self._asking.model, self.prompting.columns

        def asked_as(item: Item) -> Hashable:
            own = {placeholder_key(name): text for name, text in item.columns.items()}
            return item.text, item.history, item.context, *(own.get(placeholder_key(name)) for name in shown)

        lot, room = (1, model.concurrency) if model.url else (together, together)
        submit = partial(self._submit, in_bulk=True)
        feeder = Feeder[Tag](submit, asked_as, lot=lot, room=room, remembered=together)
        with closing(feeder.run(entries)) as outcomes:
            for tag, item, outcome in outcomes:
                yield tag, outcome if isinstance(outcome, ItemRefusedError) else self._read(item, outcome)

    def unasked(self, reason: str) -> Decision:
        return self._whole([withheld(None, reason)] * max(1, len(self.saved.form.fields)), reason)

    def decide(self, value: Any, *, answer: Any = None, fitted: bool = False) -> Decision:
        """For a value of the signal, in the threshold's units.

        A policy on `combined` takes a mapping of the columns that it was fitted on. It takes a bare number
        only with `fitted=True`, which says that the number is a value of `combined` itself.
        A policy with classes abstains from an `answer` that is none of them. The mapping may hold that too.
        A policy that was made from replies, tokens or options' probabilities takes a record like its file's.
        """
        value, answer = value_and_answer(self.saved, value, answer, fitted=fitted)
        text = as_text(answer)
        seen = read_bare(text, self.saved.form) if text else None
        if seen and seen.status in WITHHELD:
            return withheld(text, str(seen.note))
        named = seen.answer if seen else None
        return replace(self._decision(given_value(self.saved, value, named)), answer=named)

    @property
    def takes_class(self) -> bool:
        """Whether the predicted class is an input of its signal."""
        return takes_class(self.saved)

    def combine(self, inputs: Mapping[str, np.ndarray], classes: Sequence[str | None] = ()) -> np.ndarray:
        return combine_given(self.saved, inputs, classes)

    def answers(self, values: np.ndarray) -> np.ndarray:
        """Which values, on the scale of the signal's column, reach the threshold."""
        signal = self.saved.signal
        limit = nan if self.threshold is None else signal.units.to_unit(self.threshold)
        return values <= limit if signal.lower_is_surer else values >= limit

    def start(self) -> None:
        """Loads the model now, and not at the first question."""
        self._submit([])

    def sureness(self, values: np.ndarray) -> np.ndarray:
        """Values on the scale of the signal's column, turned so that higher is surer."""
        return 0 - values if self.saved.signal.lower_is_surer else values

    def close(self) -> None:
        """Frees the model, once the questions under way are answered. A later question loads it again."""
        with self._lock:
            answerer = self._answerers.pop(os.getpid(), None)
        if answerer:
            answerer.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy loads the model for itself."""
        return type(self), (self.saved, self.risk, self._access)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def prompting(self) -> Prompting:
        if self.saved.prompting is None:
            raise UserError(
                "This policy was made from an imported file, so it knows no model or prompt and cannot ask. "
                "Give your own value of its signal to `Policy.decide`."
            )
        return self.saved.prompting

    @cached_property
    def _asking(self) -> Asking:
        return Asking(self.prompting, self.saved.form, self._access, follow_ups=self.saved.signal.follow_ups)

    def _submit(self, items: Sequence[Item], *, in_bulk: bool = False) -> list[Pending]:
        with self._lock:
            if (process := os.getpid()) not in self._answerers:
                self._answerers[process] = start_answerer(self._asking)
            return self._answerers[process].submit(items, in_bulk=in_bulk)

    def _read(self, item: Item, replies: ItemReplies) -> Decision:
        objection = self.server.objection(replies)
        decisions = [self._decided(seen, objection) for seen in self._asking.measure(item, replies)]
        return replace(self._whole(decisions, objection), reply=replies.first.text)

    def _whole(self, parts: Sequence[Decision], reason: str | None) -> Decision:
        whole = of_document(self.saved.form.names, parts) if self.saved.form.fields else parts[0]
        return replace(whole, reason=reason or whole.reason)

    def _decided(self, seen: Measurement, objection: str | None) -> Decision:
        if reason := objection or seen.withheld:
            return withheld(seen.reading.answer, reason)
        return replace(self._decision(self._value_of(seen)), answer=seen.reading.answer)

    def _value_of(self, seen: Measurement) -> float:
        fit, signal = self.saved.fit, self.saved.signal
        if fit and fit.combination:
            value = combined_for(fit.combination, seen)
        elif signal.column in seen.values:
            value = seen.values[signal.column]
        else:
            raise UserError(f"This confscreen does not know the policy's signal, {signal.name}. Upgrade it.")
        return nan if value is None else value

    def _decision(self, value: float) -> Decision:
        if isnan(value):
            reason = "an input of the signal is missing" if self.saved.fit else "the signal has no value"
            return withheld(None, reason)
        saved, values = self.saved, np.array([value])
        answered = bool(self.answers(values)[0])
        if self.threshold is None:
            reason = "no threshold is certified, so nothing is promised"
        else:
            reason = f"the signal {'reaches' if answered else 'does not reach'} the threshold"
        p_correct = (
            value if saved.fit else saved.calibration.probability(value) if saved.calibration else None
        )
        return Decision(None, not answered, p_correct, float(saved.signal.units.as_stated(values)[0]), reason)
