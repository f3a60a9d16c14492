"""The rating turns that go with first replies, whether these are stored or still to come."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from confscreen.core.items import Item
from confscreen.core.replies import Reply, Request
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore


def ratings_of_stored(conversation: Conversation, items: Sequence[Item], store: ReplyStore) -> list[Request]:
    firsts = ((item, store.get(conversation.first(item))) for item in items)
    return [
        conversation.rating(item, first)
        for item, first in firsts
        if first and conversation.is_rated(item, first)
    ]


def followed_by_ratings(
    firsts: list[Request], conversations: Sequence[Conversation], items: Sequence[Item], store: ReplyStore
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
