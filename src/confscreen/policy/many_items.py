"""Any number of items through a model, with a bounded number under way."""

from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Generic, TypeVar

from confscreen.core.items import Item
from confscreen.core.replies import ItemReplies
from confscreen.inference.engines import ItemRefusedError
from confscreen.policy.answerers import Pending

Tag = TypeVar("Tag")
MOST_AHEAD = 4096  # items that may overtake a slow one, since a caller keeps them to restore their order


class Feeder(Generic[Tag]):
    """Hands over `lot` items at a time, and only while at most `room` would be unfinished.

    An item that is `asked_as` one of the latest `remembered` gets that one's replies.
    """

    def __init__(
        self,
        submit: Callable[[Sequence[Item]], list[Pending]],
        asked_as: Callable[[Item], Hashable],
        *,
        lot: int,
        room: int,
        remembered: int,
    ) -> None:
        self._submit, self._asked_as = submit, asked_as
        self._lot, self._room, self._remembered = lot, room, remembered
        self._running: dict[int, tuple[Tag, Item, Pending]] = {}
        self._recent: dict[Hashable, Pending] = {}
        self._finished: SimpleQueue[int] = SimpleQueue()
        self._started = 0

    def run(
        self, entries: Iterable[tuple[Tag, Item]]
    ) -> Generator[tuple[Tag, Item, ItemReplies | ItemRefusedError], None, None]:
        """As they finish. After a failure or Ctrl-C, those under way still come, and then the error."""
        waiting = iter(entries)
        failure: BaseException | None = None
        lot = list(islice(waiting, self._lot))
        try:
            while self._running or (lot and not failure):
                if lot and not failure and self._has_room(len(lot)):
                    self._start(lot)
                    lot = list(islice(waiting, self._lot))
                    continue
                try:
                    tag, item, future = self._running.pop(self._finished.get())
                except KeyboardInterrupt as interrupt:
                    if isinstance(failure, KeyboardInterrupt):
                        raise
                    failure = interrupt
                    self._cancel()  # a server's requests cannot be, and their replies are paid for
                    continue
                if future.cancelled():
                    continue
                error = future.exception()
                if error is None or isinstance(error, ItemRefusedError):
                    yield tag, item, error or future.result()
                else:
                    failure = failure or error
        finally:
            self._cancel()
        if failure:
            raise failure

    def _cancel(self) -> None:
        for _, _, future in self._running.values():
            future.cancel()

    def _has_room(self, more: int) -> bool:
        if not self._running:
            return True
        ahead = self._started - next(iter(self._running))
        return len(self._running) + more <= self._room and ahead < MOST_AHEAD

    def _start(self, lot: list[tuple[Tag, Item]]) -> None:
        keys = [self._asked_as(item) for _, item in lot]
        new = {key: item for key, (_, item) in zip(keys, lot, strict=True) if key not in self._recent}
        self._recent.update(zip(new, self._submit(list(new.values())), strict=True))
        for key, (tag, item) in zip(keys, lot, strict=True):
            self._recent[key] = future = self._recent.pop(key)
            self._running[self._started] = (tag, item, future)
            future.add_done_callback(partial(self._note_finished, self._started))
            self._started += 1
        for key in list(islice(self._recent, max(0, len(self._recent) - self._remembered))):
            del self._recent[key]

    def _note_finished(self, number: int, _: Pending) -> None:
        self._finished.put(number)
