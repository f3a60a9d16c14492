"""The hidden states at each value of a reply that was held to a schema."""

from dataclasses import replace

from confscreen.core.hidden_states import Vector, trail_text
from confscreen.core.json_members import members
from confscreen.core.replies import Reply, token_bytes
from confscreen.core.token_alignment import place_tokens
from confscreen.inference.llama.decoders import Decoder, LatestState


def with_field_states(decoder: Decoder, state: LatestState) -> Decoder:
    """The same decoder, which must read its reply one token at a time."""
    states: list[Vector | None] = []  # at the prompt's end, and then at each token
    wanted = next(decoder)
    while True:
        logits = yield wanted
        states.append(state())
        try:
            wanted = decoder.send(logits)
        except StopIteration as finished:
            return replace(finished.value, field_states=_by_field(finished.value, states) or None)  # type: ignore[no-any-return]


def _by_field(reply: Reply, states: list[Vector | None]) -> dict[str, str]:
    """From the state that chose a value's first token to that at its last."""
    places, found = place_tokens(list(map(token_bytes, reply.tokens)), reply.text) or [], {}
    for name, member in members(reply.text).items():
        start, end = member.span
        own = [n for n, place in enumerate(places) if place and place[0] < end and start < place[1]]
        if own and (text := trail_text(states[own[0] : own[-1] + 2])):
            found[name] = text
    return found
