"""What a run would generate, and what that would take. Nothing is downloaded or loaded but the items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from confscreen.config.models import Model
from confscreen.config.study import Config
from confscreen.core.items import Item
from confscreen.core.replies import Finish, Reply, Request
from confscreen.inference.collection.bill import CHARACTERS_A_TOKEN, Bill, Precedents
from confscreen.inference.collection.findings import learn
from confscreen.inference.collection.turn_order import BLANK_ITEM, ratings_of_stored, retracings
from confscreen.inference.engines import backend_for
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore

# Stands for weights that are not here yet. No store has its replies.
UNFETCHED = ModelCard(
    "unfetched", "{% for turn in messages %}{{ turn.role }}: {{ turn.content }}\n{% endfor %}"
)


@dataclass(frozen=True)
class PlannedCell:
    model: str
    condition: str
    needed: int
    to_generate: int
    to_retrace: int  # stored replies to read again, for their states
    bill: Bill
    conversation: Conversation
    store: ReplyStore

    @property
    def at_most(self) -> bool:
        """The weights are not here yet, so the store cannot be searched."""
        return self.conversation.card is UNFETCHED


def card_here(model: Model) -> ModelCard:
    return backend_for(model).card(model, fetch=False) or UNFETCHED


def precedents(
    conversation: Conversation, store: ReplyStore, blank: Request, requests: Sequence[Request]
) -> Precedents:
    return Precedents(store, blank, requests, local=backend_for(conversation.model).USES_CORES)


def plan_model(
    config: Config, name: str, asked: Mapping[str, Sequence[Item]], store_root: Path
) -> Iterator[PlannedCell]:
    """`asked` has each condition's items. A reply that two conditions share is counted under the first."""
    model = config.model(name)
    card = card_here(model)
    planned: set[object] = set()
    for condition, task in config.tasks.items():
        items, store = asked[condition], ReplyStore(store_root, card.weights)
        conversation = Conversation(model, card, task.probe, config.seed)
        learn(conversation, items, store)
        count, bill = 0, Bill()
        for past, missing in _turns_to_come(conversation, items, store):
            new = [request for key, request in missing.items() if key not in planned]
            count, bill = count + len(new), bill + past.bill(new)
            planned.update(missing)
        again = set(store.missing(retracings(conversation, items, store))) - planned
        planned |= again
        needed = len(items) * conversation.probe.replies_per_item
        yield PlannedCell(name, condition, needed, count, len(again), bill, conversation, store)


def _turns_to_come(
    conversation: Conversation, items: Sequence[Item], store: ReplyStore
) -> Iterator[tuple[Precedents, dict[object, Request]]]:
    """Each kind of turn, with its missing requests under keys that tell which conditions share them."""

    def turn(blank: Request, requests: list[Request]) -> tuple[Precedents, dict[object, Request]]:
        return precedents(conversation, store, blank, requests), {r: r for r in store.missing(requests)}

    blank, firsts = conversation.first(BLANK_ITEM), {conversation.first(item): item for item in items}
    earlier, unanswered = turn(blank, list(firsts))
    yield earlier, unanswered
    if conversation.probe.samples:
        yield turn(conversation.samples(BLANK_ITEM)[0], [r for i in items for r in conversation.samples(i)])
    if rating := conversation.probe.rating:
        # A rating quotes its first reply. For one that is still to come, an earlier one stands in.
        longest = Reply("x" * CHARACTERS_A_TOKEN * blank.decoding.max_tokens, Finish.STOP)
        later: dict[object, Request] = {
            (first, repr(rating)): conversation.rating(firsts[first], quoted)
            for first, quoted in zip(unanswered.values(), cycle(earlier.replies or [longest]))
        }
        now = ratings_of_stored(conversation, items, store)
        blank = conversation.rating(BLANK_ITEM, Reply("", Finish.STOP))
        past = precedents(conversation, store, blank, [*now, *later.values()])
        yield past, {request: request for request in store.missing(now)} | later
