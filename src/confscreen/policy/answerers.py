"""A loaded model that takes items from any number of threads. Its replies are kept nowhere."""

import logging
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from confscreen.core.items import Item
from confscreen.core.replies import ItemReplies, Reply, Request
from confscreen.inference.collection.turn_order import item_replies
from confscreen.inference.engines import ItemRefusedError
from confscreen.inference.reply_store import Replies
from confscreen.policy.asking import Asking, Generate

Pending = Future[ItemReplies]
MOST_CALLS = 256  # single questions at a server at once; more wait their turn
QUIET, LONGEST_WAIT = 0.01, 0.2  # seconds: a batch starts once no question has come for the former
UNCHECKED = (
    "A server's weights cannot be checked, and the promise holds only while they are the study's. "
    "Test it now and then with `confscreen check`."
)

log = logging.getLogger(__name__)


class Answerer(Protocol):
    def submit(self, items: Sequence[Item], *, in_bulk: bool) -> list[Pending]:
        """Cancelling a future spares the work that has not been done for it."""

    def close(self) -> None:
        """Waits for the items that are under way."""


def start_answerer(asking: Asking) -> Answerer:
    return ServerAnswerer(asking) if asking.model.url else LocalAnswerer(asking)


class ServerAnswerer:
    """Each item has a thread. In bulk, the model's `concurrency` bounds the requests in flight."""

    def __init__(self, asking: Asking) -> None:
        self._asking, self._engine = asking, asking.start_engine()
        self._single, self._bulk = map(ThreadPoolExecutor, (MOST_CALLS, asking.model.concurrency))
        log.warning(UNCHECKED)

    def submit(self, items: Sequence[Item], *, in_bulk: bool) -> list[Pending]:
        if in_bulk:
            return [self._bulk.submit(self._replies_to, item, self._one_by_one) for item in items]
        return [self._single.submit(self._replies_to, item, self._engine.generate) for item in items]

    def close(self) -> None:
        self._single.shutdown()
        self._bulk.shutdown()
        self._engine.close()

    def _one_by_one(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        for request in requests:
            yield from self._engine.generate([request])

    def _replies_to(self, item: Item, generate: Generate) -> ItemReplies:
        talk = self._asking.conversation
        if not (talk.probe.rating or talk.probe.samples):  # a third of a call's CPU time goes to the turns
            [(request, reply)] = generate([talk.first(item)])
            return ItemReplies(item.id, talk.readable(request, reply))
        made = Replies(talk.card.weights)
        list(self._asking.fill([item], made, generate))
        replies = item_replies(talk, item, made)
        assert replies
        return replies


class LocalAnswerer:
    """One thread runs the model. The items that are waiting when it is free make its next batch."""

    def __init__(self, asking: Asking) -> None:
        self._asking, self._engine = asking, asking.start_engine()
        self._worker = ThreadPoolExecutor(1)
        self._waiting: deque[list[tuple[Item, Pending]]] = deque()

    def submit(self, items: Sequence[Item], *, in_bulk: bool) -> list[Pending]:
        entries = [(item, Pending()) for item in items]
        self._waiting.append(entries)
        self._worker.submit(self._answer_waiting)
        return [future for _, future in entries]

    def close(self) -> None:
        self._worker.shutdown()
        self._engine.close()

    def _answer_waiting(self) -> None:
        seen, deadline = 0, time.monotonic() + LONGEST_WAIT
        while seen < (seen := len(self._waiting)) and time.monotonic() < deadline:
            time.sleep(QUIET)
        entries = [entry for _ in range(seen) for entry in self._waiting.popleft()]
        # Callers choose their ids, so two may have the same.
        batch = {str(place): entry for place, entry in enumerate(entries, 1)}
        made = Replies(self._asking.conversation.card.weights)
        while batch:
            try:
                self._run(batch, made)
            except ItemRefusedError as error:
                item, future = batch.pop(error.item_id)
                message = f"Item '{item.id}' cannot be asked: {error.reason}. Shorten it."
                _settle(future, ItemRefusedError(message, item.id, error.reason))
            except Exception as error:  # raised again in each caller
                while batch:
                    _settle(batch.popitem()[1][1], error)

    def _run(self, batch: dict[str, tuple[Item, Pending]], made: Replies) -> None:
        """Takes each item out of `batch` as soon as it has all its replies."""

        def stop_if_unwanted(_share: float | None) -> None:
            if all(future.cancelled() for _, future in batch.values()):
                raise CancelledError

        def hand_over(place: str) -> None:
            if place in batch and (replies := item_replies(self._asking.conversation, batch[place][0], made)):
                _settle(batch.pop(place)[1], replies)

        for place in [place for place, (_, future) in batch.items() if future.cancelled()]:
            del batch[place]
        items = [replace(item, id=place) for place, (item, _) in batch.items()]
        generate = partial(self._engine.generate, on_work=stop_if_unwanted)
        for request in self._asking.fill(items, made, generate):
            hand_over(request.item_id)
        for item in items:  # those that repeat another
            hand_over(item.id)
        assert not batch


def _settle(future: Pending, outcome: ItemReplies | Exception) -> None:
    with suppress(InvalidStateError):  # it was cancelled
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)
