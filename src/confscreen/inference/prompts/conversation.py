"""The requests that a probe makes of a model for one item."""

import json
from dataclasses import replace

from confscreen.config.models import Model
from confscreen.config.probes import Probe
from confscreen.core.items import Item
from confscreen.core.model_roles import Role
from confscreen.core.reasoning_traces import left_open
from confscreen.core.replies import Content, Decoding, Finish, Reply, Request, Turn
from confscreen.core.scales import Scale
from confscreen.errors import UserError
from confscreen.inference.engines import backend_for
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.chat_template import QUESTION, ChatTemplate, Message
from confscreen.inference.prompts.control_tokens import Shield
from confscreen.inference.prompts.held_replies import held
from confscreen.inference.prompts.messages import continuation_text, opening_turns
from confscreen.inference.prompts.thinking import with_room, without_trace

CONTINUATION = Probe(user="Q: {question}\nA:", scale=Scale.NONE)
LETTER_CONTINUATION = Probe(user="{question}\nAnswer:", scale=Scale.NONE, weigh_options=True)


class Conversation:
    def __init__(self, model: Model, card: ModelCard, probe: Probe, seed: int) -> None:
        self._backend = backend_for(model)
        chats = self._backend.TAKES_MESSAGES
        if not (chats or card.chat_template) and model.role not in (None, Role.BASE):
            raise UserError(f"{model.source} has no chat template. Use another GGUF, or set `role: base`.")
        self._template = (
            ChatTemplate(card, model.thinking, keep_default=model.role is Role.INSTRUCT)
            if card.chat_template and model.role is not Role.BASE
            else None
        )
        self.role = model.role or self._apparent_role(model, probe)
        # Neither the config nor the template says that the model thinks, but a reply may show it.
        self.may_yet_think = self.role is Role.INSTRUCT and model.role is None and model.thinking is None
        continuation = LETTER_CONTINUATION if probe.weigh_options else CONTINUATION
        kept = ("examples", "refusal", *(("system", "constrain") if probe.constrain else ()))
        continuation = continuation.model_copy(update={name: getattr(probe, name) for name in kept})
        self.probe = continuation if self.role is Role.BASE else probe
        self.model, self.card, self._seed = model, card, seed
        self._choices = self._allowed_ratings()
        self._shield = Shield(card)
        self.check_can_answer()

    def check_can_answer(self) -> None:
        if self.probe.weigh_options and self.role is Role.REASONING:
            raise UserError(
                f"{self.model.source} thinks before it answers, so its options cannot be weighed in one "
                "pass. Give it `thinking: false`, or use the probe step_by_step."
            )

    @property
    def weighs_ratings(self) -> bool:
        return bool(self._choices)

    @property
    def rates_at_once(self) -> bool:
        """A rating can go on from its first reply's cache. With `batch: 1` every prompt is read whole."""
        return self.weighs_ratings and self._backend.USES_CORES and self.model.batch != 1

    def settle_role(self, role: Role) -> None:
        self.role, self.may_yet_think = role, False
        self._choices = self._allowed_ratings()

    @property
    def thinking(self) -> bool | None:
        """What the template or the server is told."""
        return self._template.thinking if self._template else self.model.thinking

    @property
    def folds_system(self) -> bool:
        return bool(self.probe.system and self._template and self._template.folds_system)

    @property
    def contents(self) -> list[Content]:
        holds = {
            Content.STATEMENT: self.probe.scale is not Scale.NONE,
            Content.LOGPROBS: self.model.logprobs and not self.probe.weigh_options,
            Content.OPTION_PROBABILITIES: self.probe.weigh_options,
            Content.CHOICE_PROBABILITIES: bool(self._choices),
            Content.SAMPLES: bool(self.probe.samples),
        }
        return [content for content in holds if holds[content]]

    def first(self, item: Item) -> Request:
        return replace(self._opening(item), keep_states=self.model.states != "none")

    def _opening(self, item: Item) -> Request:
        letters = item.letters if self.probe.weigh_options else ()
        if self.role is Role.BASE:
            decoding = Decoding(self._limit(None), stop="\n", choices=tuple(f" {c}" for c in letters))
            decoding = self._held(decoding, item)
            decoding = replace(decoding, classes=tuple(f" {name}" for name in decoding.classes))
            return self._revealed(self._shield.hide(continuation_text(self.probe, item)), decoding, item)
        decoding = Decoding(self._limit(self.probe.max_tokens), choices=letters)
        return self._request(item, [], self._held(decoding, item))

    def _held(self, decoding: Decoding, item: Item) -> Decoding:
        if not self.probe.constrain:
            return decoding
        on_server = self._backend.TAKES_MESSAGES
        decoding = held(
            decoding, self.probe.form_for(item.form), self.model, self.probe.answer_key, on_server=on_server
        )
        thinks = self.role is Role.REASONING and self.thinking is not False and not on_server
        return replace(decoding, held_after_trace=thinks or None)

    def samples(self, item: Item) -> list[Request]:
        if not self.probe.samples:
            return []
        first = self._opening(item)
        decoding = replace(first.decoding, temperature=self.probe.samples.temperature, seed=self._seed)
        return [
            replace(first, decoding=decoding, sample=n, turn=Turn.SAMPLE)
            for n in range(1, self.probe.samples.k + 1)
        ]

    def is_rated(self, item: Item, first: Reply) -> bool:
        """A refusal or a bare trace leaves no answer to rate, and some servers refuse an empty turn."""
        only_thought = self.role is Role.REASONING and not self._said(item, first)
        return bool(self.probe.rating) and not (first.withheld or only_thought)

    def rating(self, item: Item, first: Reply) -> Request:
        assert self.probe.rating
        _, _, asking = item.turns(self.probe.system, self.probe.user, self.probe.rating.user)
        turns = [
            {"role": "assistant", "content": self._said(item, first)},
            {"role": "user", "content": asking},
        ]
        limit = self._limit(self.probe.rating.max_tokens)
        # Room for the longest choice even at one token per byte.
        limit = max([limit, *(len(choice.encode()) for choice in self._choices)])
        return replace(self._request(item, turns, Decoding(limit, choices=self._choices)), turn=Turn.RATING)

    def _said(self, item: Item, first: Reply) -> str:
        if self.role is not Role.REASONING or first.reasoning or first.reasoning_tokens:
            return without_trace(first.text, opened=False)
        # A server's template cannot be seen, so a cut reply with no mark is taken for a trace that it opened.
        opened = left_open(self.first(item).prompt) if self._template else first.finish == Finish.LENGTH
        return without_trace(first.text, opened=bool(opened))

    def _request(self, item: Item, later_turns: list[Message], decoding: Decoding) -> Request:
        messages = [*(turn._asdict() for turn in opening_turns(self.probe, item)), *later_turns]
        if self.role is Role.REASONING:
            on_server, answer_tokens = self._backend.TAKES_MESSAGES, self.probe.max_tokens or self.probe.room
            decoding = with_room(decoding, self.model, answer_tokens, on_server=on_server)
        if self._template:
            hidden = [turn | {"content": self._shield.hide(turn["content"])} for turn in messages]
            return self._revealed(self._template.render(hidden), decoding, item)
        overrides = json.dumps(self.model.request, sort_keys=True) if self.model.request else None
        decoding = replace(decoding, thinking=self.model.thinking, overrides=overrides)
        return Request(json.dumps(messages), decoding, item_id=item.id)

    def _revealed(self, rendered: str, decoding: Decoding, item: Item) -> Request:
        prompt, literals = self._shield.reveal(rendered)
        return Request(prompt, decoding, item_id=item.id, literals=literals)

    def _limit(self, own: int | None) -> int:
        most = self.model.max_tokens or max(self.probe.room or 0, 256)
        return most if own is None else min(own, most)

    def _allowed_ratings(self) -> tuple[str, ...]:
        """Empty where the rating turn is free text."""
        if not (self.probe.rating and self.probe.rating.constrain) or self.role is Role.REASONING:
            return ()
        choices = tuple(sorted(self.probe.choices))
        return choices if self._backend.can_weigh(self.model, choices) else ()

    def _apparent_role(self, model: Model, probe: Probe) -> Role:
        if not (self._template or self._backend.TAKES_MESSAGES):
            return Role.BASE
        # A system prompt can hold the switch, as "/no_think".
        system = [{"role": "system", "content": probe.system}] if probe.system else []
        thinks = self._template.thinks([*system, *QUESTION]) if self._template else model.thinking
        return Role.REASONING if thinks or model.thinking_budget else Role.INSTRUCT
