"""The requests that a probe makes of a model for one item."""

import json
from dataclasses import replace

from confscreen.config.models import Model
from confscreen.config.probes import Probe
from confscreen.core.items import Item
from confscreen.core.model_roles import Role
from confscreen.core.reasoning_traces import trained_traces
from confscreen.core.replies import Content, Decoding, Finish, Reply, Request, Turn
from confscreen.core.scales import Scale
from confscreen.errors import UserError
from confscreen.inference.engines import backend_for
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.chat_template import QUESTION, ChatTemplate, Message
from confscreen.inference.prompts.control_tokens import Shield
from confscreen.inference.prompts.held_replies import held
from confscreen.inference.prompts.messages import continuation_text, opening_turns
from confscreen.inference.prompts.thinking import with_room, with_trace_apart, without_trace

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
        self.role = model.role or self._role_as_told(model, probe)
        # Nothing tells the model to think, or not to. Its replies will show what it does.
        self.may_yet_think = self.role is Role.INSTRUCT and model.role is None and model.thinking is None
        continuation = LETTER_CONTINUATION if probe.weigh_options else CONTINUATION
        kept = ("examples", "refusal", *(("system", "constrain") if probe.constrain else ()))
        continuation = continuation.model_copy(update={name: getattr(probe, name) for name in kept})
        self.probe = continuation if self.role is Role.BASE else probe
        self.model, self.card, self._seed = model, card, seed
        self._ratings = self._allowed_ratings()
        self._shield = Shield(card)

    @property
    def weighs_ratings(self) -> bool:
        return bool(self._ratings) and self.role is not Role.REASONING

    @property
    def rates_at_once(self) -> bool:
        """A rating can go on from its first reply's cache. With `batch: 1` every prompt is read whole."""
        return self.weighs_ratings and self._backend.USES_CORES and self.model.batch != 1

    @property
    def may_lack_logprobs(self) -> bool:
        """The probe has no point without them, and only a server's replies show whether it gives them."""
        return self.probe.needs_logprobs and bool(self.model.url)

    def settle_role(self, role: Role) -> None:
        self.role, self.may_yet_think = role, False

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
            Content.CHOICE_PROBABILITIES: self.weighs_ratings,
            Content.SAMPLES: bool(self.probe.samples),
        }
        return [content for content in holds if holds[content]]

    def first(self, item: Item) -> Request:
        return replace(self._opening(item), keep_states=self.model.states != "none")

    def _opening(self, item: Item) -> Request:
        letters = self._allowed_answers(item)
        if self.role is Role.BASE:
            decoding = Decoding(self._limit(None), stop="\n", choices=tuple(f" {c}" for c in letters))
            decoding = self._held(decoding, item)
            decoding = replace(decoding, classes=tuple(f" {name}" for name in decoding.classes))
            return self._revealed(self._shield.hide(continuation_text(self.probe, item)), decoding, item)
        decoding = Decoding(self._limit(self.probe.max_tokens), choices=letters)
        return self._request(
            item, [], self._held(decoding, item), free_after_trace=not self.probe.weigh_options
        )

    def _allowed_answers(self, item: Item) -> tuple[str, ...]:
        return item.letters if self.probe.weigh_options else ()

    def _held(self, decoding: Decoding, item: Item) -> Decoding:
        if not self.probe.constrain:
            return decoding
        on_server = self._backend.TAKES_MESSAGES
        return held(
            decoding, self.probe.form_for(item.form), self.model, self.probe.answer_key, on_server=on_server
        )

    def samples(self, item: Item) -> list[Request]:
        if not self.probe.samples:
            return []
        first, temperature = self._opening(item), self.probe.samples.temperature

        def sampled(request: Request, number: int) -> Request:
            decoding = replace(request.decoding, temperature=temperature, seed=self._seed)
            tighter = request.tighter and sampled(request.tighter, number)
            return replace(request, decoding=decoding, sample=number, turn=Turn.SAMPLE, tighter=tighter)

        return [sampled(first, number) for number in range(1, self.probe.samples.k + 1)]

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
        limit = max([limit, *(len(choice.encode()) for choice in self._ratings)])
        request = self._request(item, turns, Decoding(limit, choices=self._ratings), free_after_trace=True)
        return replace(request, turn=Turn.RATING)

    def opens_trace(self, request: Request) -> bool:
        """Whether its prompt does. A server's template cannot be seen."""
        return bool(self._template and trained_traces(self.model.trace_marks).left_open(request.prompt))

    def readable(self, request: Request, reply: Reply) -> Reply:
        """The reply with its trace set apart, where reading would not find it or expects none."""
        if not self._sets_trace_apart(request):
            return reply
        return with_trace_apart(reply, self.model.trace_marks, opened=self._begins_in_trace(request, reply))

    def _sets_trace_apart(self, request: Request) -> bool:
        return bool(self.model.trace_marks or request.decoding.held_after_trace)

    def _begins_in_trace(self, request: Request, reply: Reply) -> bool:
        if self._template:
            return self.opens_trace(request)
        # A server's template cannot be seen, so a cut reply with no mark is taken for a trace that it opened.
        is_apart = reply.reasoning or reply.reasoning_tokens
        return self.role is Role.REASONING and reply.finish == Finish.LENGTH and not is_apart

    def _said(self, item: Item, first: Reply) -> str:
        if self.role is Role.REASONING or self.model.trace_marks:
            first = self.readable(self.first(item), first)
        if self.role is not Role.REASONING or first.reasoning or first.reasoning_tokens:
            return without_trace(first.text, opened=False)
        return without_trace(first.text, opened=self._begins_in_trace(self.first(item), first))

    def _request(
        self, item: Item, later_turns: list[Message], decoding: Decoding, *, free_after_trace: bool = False
    ) -> Request:
        """`decoding` is for a model that does not think. One that does gets the same prompt, and room."""
        plain = self._plain_request(item, later_turns, decoding)
        if self.role is not Role.REASONING:
            return plain
        on_server, answer_tokens = self._backend.TAKES_MESSAGES, self.probe.max_tokens or self.probe.room
        roomy = replace(plain.decoding, choices=()) if free_after_trace else plain.decoding
        roomy = with_room(roomy, self.model, answer_tokens, on_server=on_server)
        # A local model that is held to a form does not write what it would with room.
        comparable = (on_server or not decoding.is_held) and roomy.max_tokens >= decoding.max_tokens
        return replace(plain, decoding=roomy, tighter=plain if comparable else None)

    def _plain_request(self, item: Item, later_turns: list[Message], decoding: Decoding) -> Request:
        messages = [*(turn._asdict() for turn in opening_turns(self.probe, item)), *later_turns]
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
        if not (self.probe.rating and self.probe.rating.constrain):
            return ()
        choices = tuple(sorted(self.probe.choices))
        return choices if self._backend.can_weigh(self.model, choices) else ()

    def _role_as_told(self, model: Model, probe: Probe) -> Role:
        if not (self._template or self._backend.TAKES_MESSAGES):
            return Role.BASE
        # A system prompt can hold the switch, as "/no_think".
        system = [{"role": "system", "content": probe.system}] if probe.system else []
        thinks = self._template.thinks([*system, *QUESTION]) if self._template else model.thinking
        marked = model.trace_marks and model.thinking is not False
        return Role.REASONING if thinks or model.thinking_budget or marked else Role.INSTRUCT
