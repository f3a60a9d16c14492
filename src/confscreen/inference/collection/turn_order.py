"""The order of an item's turns, for a study and a policy alike: first reply, samples, rating."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from confscreen.core.items import Item
from confscreen.core.model_roles import FIRST_FEW
from confscreen.core.replies import ItemReplies, Reply, Request
from confscreen.inference.collection.findings import learn
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import Replies

BLANK_ITEM = Item("", "", ())


def turns_of(
    conversation: Conversation, items: Sequence[Item], store: Replies
) -> Iterator[tuple[Request, list[Request]]]:
    """Each kind of turn: its request for a blank item, which names it, and its requests for `items`.

    Ratings quote the first reply, so they are listed last, and only for the first replies stored by then.
    A few first replies go ahead of the others, to show what the model does. Whenever replies show that it
    thinks, the conversation is told, and the first turn is listed anew.
    """
    shown = learn(conversation, items, store)
    for some in [items] if shown else [_first_few(conversation, items), items]:
        if not (conversation.may_yet_think or conversation.may_lack_logprobs):
            break
        requests = [conversation.first(item) for item in some]
        if store.missing(requests, quietly=True):
            yield conversation.first(BLANK_ITEM), requests
            learn(conversation, items, store)  # from this job's replies, or another's
    yield conversation.first(BLANK_ITEM), [conversation.first(item) for item in items]
    if conversation.probe.samples:
        yield conversation.samples(BLANK_ITEM)[0], [r for item in items for r in conversation.samples(item)]
    if conversation.probe.rating:
        yield (
            conversation.rating(BLANK_ITEM, Reply("", "stop")),
            ratings_of_stored(conversation, items, store),
        )


def _first_few(conversation: Conversation, items: Sequence[Item]) -> Sequence[Item]:
    """A small batch wastes most of a CPU, and one reply shows whether a local model opens its own trace."""
    few = items[:FIRST_FEW]
    is_quick = conversation.model.url or any(conversation.first(item).decoding.is_held for item in few)
    return few if is_quick else few[:1]


def retracings(conversation: Conversation, items: Sequence[Item], store: Replies) -> list[Request]:
    """With `states: all`, a request to read again each stored first reply that has no states."""
    if conversation.model.states != "all":
        return []
    firsts = ((request, store.get(request)) for request in map(conversation.first, items))
    return [retracing(request, reply) for request, reply in firsts if reply and not reply.states]


def retracing(request: Request, reply: Reply) -> Request:
    return replace(request, retraces=reply)


def item_replies(conversation: Conversation, item: Item, store: Replies) -> ItemReplies | None:
    """None while any of them is missing."""

    def stored(request: Request) -> Reply | None:
        reply = store.get(request)
        return reply and conversation.readable(request, reply)

    first = stored(conversation.first(item))
    if first is None:
        return None
    rated = conversation.is_rated(item, first)
    rating = stored(conversation.rating(item, first)) if rated else None
    samples = list(map(stored, conversation.samples(item)))
    if (rated and rating is None) or None in samples:
        return None
    return ItemReplies(item.id, first, rating, tuple(filter(None, samples)))


def ratings_of_stored(conversation: Conversation, items: Sequence[Item], store: Replies) -> list[Request]:
    firsts = ((item, store.get(conversation.first(item))) for item in items)
    return [
        conversation.rating(item, first)
        for item, first in firsts
        if first and conversation.is_rated(item, first)
    ]


def followed_by_ratings(
    firsts: list[Request], conversations: Sequence[Conversation], items: Sequence[Item], store: Replies
) -> list[Request]:
    """The same requests, each with the ratings that these conversations will ask of its reply."""
    raters: dict[Request, list[tuple[Conversation, Item]]] = {}
    for conversation in conversations:
        for item in items if conversation.rates_at_once else ():
            raters.setdefault(conversation.first(item), []).append((conversation, item))
    # A rating can be stored before its first reply is, as when another token limit gave the same text.
    stored = store.listed_keys() if raters else set()

    def ratings(request: Request, reply: Reply) -> list[Request]:
        asked = (rater.rating(item, reply) for rater, item in raters[request] if rater.is_rated(item, reply))
        return [rating for rating in dict.fromkeys(asked) if rating.key(store.weights) not in stored]

    return [replace(r, follow_ups=partial(ratings, r)) if r in raters else r for r in firsts]
