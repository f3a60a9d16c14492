"""How many replies a run would generate. Nothing is downloaded or loaded but the items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from confscreen.config.study import Config
from confscreen.core.items import Item
from confscreen.inference.collection.turn_order import retracings, turns_of
from confscreen.inference.engines import backend_for
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore


@dataclass(frozen=True)
class PlannedCell:
    model: str
    condition: str
    needed: int
    to_generate: int
    at_most: bool  # the weights are not here yet, so the store cannot be searched
    to_retrace: int = 0  # stored replies to read again, for their states


def plan_model(
    config: Config, name: str, asked: Mapping[str, Sequence[Item]], store_root: Path
) -> Iterator[PlannedCell]:
    """`asked` has each condition's items. A reply that two conditions share is counted under the first."""
    model = config.model(name)
    card = backend_for(model).card(model, fetch=False)
    planned: set[object] = set()
    for condition, task in config.tasks.items():
        probe, items = task.probe, asked[condition]
        if card is None:
            needed = len(items) * probe.replies_per_item
            yield PlannedCell(name, condition, needed, needed, at_most=True)
            continue
        conversation = Conversation(model, card, probe, config.seed)
        store = ReplyStore(store_root, card.weights)
        missing: set[object] = {
            r for _, requests in turns_of(conversation, items, store) for r in store.missing(requests)
        }
        if rating := conversation.probe.rating:
            missing |= {(first, repr(rating)) for first in store.missing(map(conversation.first, items))}
        needed = len(items) * conversation.probe.replies_per_item
        again: set[object] = set(store.missing(retracings(conversation, items, store)))
        yield PlannedCell(name, condition, needed, len(missing - planned), False, len(again - planned))
        planned |= missing | again
