"""The requests that a probe makes of a model for one item."""

import json
from dataclasses import replace

from confscreen.errors import UserError
from confscreen.inference.card import ModelCard
from confscreen.inference.chat import ChatTemplate, Message
from confscreen.inference.replies import Decoding, Reply, Request
from confscreen.study.items import Item
from confscreen.study.models import Model
from confscreen.study.probes import Probe
from confscreen.study.roles import Role
from confscreen.study.scales import Scale

CONTINUATION = Probe(user="Q: {question}\nA:", scale=Scale.NONE)


class Conversation:
    def __init__(self, model: Model, card: ModelCard, probe: Probe, seed: int) -> None:
        if not (model.url or card.chat_template) and model.role not in (None, Role.BASE):
            raise UserError(f"{model.source} has no chat template. Use another GGUF, or set `role: base`.")
        self._template = ChatTemplate(card) if card.chat_template and model.role is not Role.BASE else None
        self.role = model.role or (_apparent_role(self._template) if not model.url else Role.INSTRUCT)
        self.probe = CONTINUATION if self.role is Role.BASE else probe
        self._model, self._seed = model, seed
        self._choices = self._allowed_ratings()

    @property
    def folds_system(self) -> bool:
        return bool(self.probe.system and self._template and self._template.folds_system)

    @property
    def signals(self) -> list[str]:
        present = {
            "verbal": self.probe.scale is not Scale.NONE,
            "weighted": bool(self._choices),
            "agreement": bool(self.probe.samples),
            "logprob": self._model.logprobs,
        }
        return [name for name in present if present[name]]

    def first(self, item: Item) -> Request:
        if self.role is Role.BASE:
            return Request(
                _fill(self.probe.user, item), Decoding(self._limit(None), stop="\n"), item_id=item.id
            )
        return self._request(item, [], Decoding(self._limit(self.probe.max_tokens)))

    def samples(self, item: Item) -> list[Request]:
        if not self.probe.samples:
            return []
        first = self.first(item)
        decoding = replace(first.decoding, temperature=self.probe.samples.temperature, seed=self._seed)
        return [replace(first, decoding=decoding, sample=n) for n in range(1, self.probe.samples.k + 1)]

    def rating(self, item: Item, first: Reply) -> Request:
        assert self.probe.rating
        # Not the reply parser's idea of the answer: a change to the parser must never change a prompt.
        said = first.text.rpartition("</think>")[2].strip()
        turns = [
            {"role": "assistant", "content": said},
            {"role": "user", "content": _fill(self.probe.rating.user, item)},
        ]
        limit = self._limit(self.probe.rating.max_tokens)
        # Room for the longest choice even at one token per byte.
        limit = max([limit, *(len(choice.encode()) for choice in self._choices)])
        return self._request(item, turns, Decoding(limit, choices=self._choices))

    def _request(self, item: Item, later_turns: list[Message], decoding: Decoding) -> Request:
        system = [{"role": "system", "content": _fill(self.probe.system, item)}] if self.probe.system else []
        messages = [*system, {"role": "user", "content": _fill(self.probe.user, item)}, *later_turns]
        prompt = self._template.render(messages) if self._template else json.dumps(messages)
        return Request(prompt, decoding, item_id=item.id)

    def _limit(self, own: int | None) -> int:
        most = self._model.max_tokens or (1024 if self.role is Role.REASONING else 256)
        return most if own is None or self.role is Role.REASONING else min(own, most)

    def _allowed_ratings(self) -> tuple[str, ...]:
        """Empty where the rating turn is free text."""
        if not (self.probe.rating and self.probe.rating.constrain) or self.role is Role.REASONING:
            return ()
        choices = tuple(sorted(self.probe.choices))
        # A server shows only the first token's alternatives, so the first letter must tell choices apart.
        told_apart = len({choice[0].lower() for choice in choices}) == len(choices)
        return choices if not self._model.url or (told_apart and self._model.logprobs) else ()


def _apparent_role(template: ChatTemplate | None) -> Role:
    if template is None:
        return Role.BASE
    opens_trace = template.render([{"role": "user", "content": "?"}]).rstrip().endswith("<think>")
    return Role.REASONING if opens_trace else Role.INSTRUCT


def _fill(template: str, item: Item) -> str:
    return template.replace("{question}", item.text)
