"""What a model will get, for a user to read before a run. No weights are fetched or loaded."""

import json
from collections.abc import Iterator, Mapping, Sequence

from confscreen.config.study import Config
from confscreen.core.items import Item
from confscreen.core.replies import Reply, Request
from confscreen.errors import one_line
from confscreen.inference.engines import backend_for
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.prompts.messages import opening_turns

FIRST_REPLY = "(the model's reply)"


def shown_prompts(
    config: Config, name: str, items: Mapping[str, Sequence[Item]]
) -> Iterator[tuple[str, str]]:
    """A title and a text for each turn of each condition, on its first item."""
    model = config.model(name)
    backend = backend_for(model)
    card = backend.card(model, fetch=False)
    for condition, task in config.tasks.items():
        item, probe = items[condition][0], task.probe
        title = one_line(f"{name}/{condition}, item {item.id}")
        if card is None:
            *_, rating = item.turns(probe.system, probe.user, probe.rating.user if probe.rating else "")
            turns = [*opening_turns(probe, item), ("assistant", rating and FIRST_REPLY), ("user", rating)]
            yield f"{title}, before the chat template (weights not fetched yet):", _as_text(turns)
            continue
        conversation = Conversation(model, card, probe, config.seed)
        requests = {title: conversation.first(item)}
        if conversation.probe.rating:
            requests[f"{title}, second turn"] = conversation.rating(item, Reply(FIRST_REPLY, "stop"))
        for turn, request in requests.items():
            text = request.prompt
            if backend.TAKES_MESSAGES:
                text = _as_text([(message["role"], message["content"]) for message in json.loads(text)])
            yield f"{turn}, {_expected(request)}:", text


def _expected(request: Request) -> str:
    choices, limit = request.decoding.choices or request.decoding.classes, request.decoding.max_tokens
    if request.decoding.schema:
        return f"for up to {limit:,} tokens of JSON"
    return f"weighing {len(choices)} replies" if choices else f"for up to {limit:,} tokens"


def _as_text(turns: Sequence[tuple[str, str]]) -> str:
    return "\n".join(f"[{role}]\n{text}" for role, text in turns if text)
