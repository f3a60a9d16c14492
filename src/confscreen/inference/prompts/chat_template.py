"""Chat turns to a prompt, by the model's own template."""

import json
import re
from datetime import date
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from confscreen.core.reasoning_traces import TRACE_MARKS, left_open
from confscreen.errors import UserError
from confscreen.inference.model_card import ModelCard

Message = dict[str, str]
# Some templates print today's date. A prompt that changed daily would never be found in the store again.
FIXED_DATE = date(2024, 7, 26)
QUESTION = [{"role": "user", "content": "?"}]
GENERATION_TAG = re.compile(r"(\{%-?\s*(?:end)?)generation(\s*-?%\})")


class ChatTemplate:
    def __init__(self, card: ModelCard, thinking: bool | None = None, *, keep_default: bool = False) -> None:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = lambda value, **options: json.dumps(
            value, **{"ensure_ascii": False} | options
        )
        variables = {
            "bos_token": card.bos,
            "eos_token": card.eos,
            "add_generation_prompt": True,
            "raise_exception": _refuse,
            "strftime_now": FIXED_DATE.strftime,
        }
        # `generation` blocks only mark text for training; an empty `with` block renders the same.
        source = GENERATION_TAG.sub(r"\1with\2", card.chat_template or "")
        try:
            self._template = environment.from_string(source, globals=variables)
        except TemplateError as error:
            raise _unusable(error) from error
        self.folds_system = not self._keeps_system()
        # Some templates of thinking models close the trace unless they are told not to.
        unsaid = thinking is None and not keep_default
        if unsaid and _closes_trace(self._render(QUESTION, None)) and self._has_switch():
            thinking = True
        self.thinking = thinking  # what the template is told

    def render(self, messages: list[Message]) -> str:
        prompt = self._render(messages, self.thinking)
        marks = left_open(prompt) if self.thinking is False else None
        return prompt + marks.wrap_up if marks and not marks.prose else prompt

    def thinks(self, messages: list[Message]) -> bool:
        """Whether the prompt tells the model to think. Its replies show whether it does so untold."""
        prompt = self.render(messages)
        if left_open(prompt) or _closes_trace(prompt):
            return not _closes_trace(prompt)
        if self.thinking is not None:
            return self.thinking
        return prompt == self._render(messages, True) != self._render(messages, False)

    def _has_switch(self) -> bool:
        return self._render(QUESTION, True) != self._render(QUESTION, False)

    def _render(self, messages: list[Message], thinking: bool | None) -> str:
        if self.folds_system and messages[0]["role"] == "system":
            system, *rest = messages
            opening = [system, rest.pop(0)] if rest[0]["role"] == "user" else [system]
            messages = [{"role": "user", "content": "\n\n".join(turn["content"] for turn in opening)}, *rest]
        try:
            return self._template.render(messages=messages, **thinking_switches(thinking))
        except TemplateError as error:
            if all(turn["content"] for turn in messages):
                raise _unusable(error) from error
        # Mistral's refuses an empty turn, such as an answer that was all trace.
        return self._render([turn | {"content": turn["content"] or "-"} for turn in messages], thinking)

    def _keeps_system(self) -> bool:
        """Some templates reject a system turn, and some drop it silently."""
        marker = "<system marker>"
        turns = [{"role": "system", "content": marker}, {"role": "user", "content": "?"}]
        try:
            return marker in self._template.render(messages=turns)
        except TemplateError:
            return False


def thinking_switches(thinking: bool | None) -> dict[str, bool]:
    """Most templates know the first name; Granite's and DeepSeek's know the second."""
    return {} if thinking is None else {"enable_thinking": thinking, "thinking": thinking}


def _closes_trace(prompt: str) -> bool:
    return prompt.rstrip().endswith(tuple(marks.closing for marks in TRACE_MARKS))


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _unusable(error: TemplateError) -> UserError:
    return UserError(
        f"The model's chat template fails ({error}). Use another GGUF build, or set `role: base`."
    )
