"""Tokenizing a prompt of which some spans spell a control token, but are text."""

import re
from collections.abc import Iterator
from functools import cached_property

from confscreen.core.reasoning_traces import TRACE_MARKS
from confscreen.inference.llama.library import llama_cpp
from confscreen.inference.llama.model import LlamaModel
from confscreen.inference.prompts.control_tokens import Spans, any_token

CONTROL = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
ADDED = llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
TAG = re.compile(r"[<\[◁].+[>\]▷]")
SPACE = " \t\n\r\v\f"


def control_tokens(model: LlamaModel) -> dict[str, int]:
    """Of the added tokens, some are ordinary text, as runs of spaces are. Those that mark up a chat count."""
    marks = "".join(m.opening + m.wrap_up for m in TRACE_MARKS if m.trained)
    markup = marks + (model.metadata("tokenizer.chat_template") or "")
    found = {}
    for token in range(model.vocabulary_size):
        if (kind := _attributes(model, token)) & (CONTROL | ADDED):
            name = llama_cpp.llama_vocab_get_text(model.vocabulary, token).decode("utf-8", "replace")
            if kind & CONTROL or (TAG.fullmatch(name) and name in markup):
                found[name] = token
    return found


class PromptTokenizer:
    def __init__(self, model: LlamaModel) -> None:
        self._model = model

    def tokenize(self, prompt: str, literals: Spans) -> list[int]:
        if not literals:
            return self._model.tokenize_prompt(prompt)
        masked = list(prompt)
        for start, end in literals:
            masked[start:end] = "\0" * (end - start)
        tokens: list[int] = []
        done, before = 0, None
        for match in self._pattern.finditer("".join(masked)):
            control = self._controls[match[0]]
            tokens += [*self._as_text(prompt[done : match.start()], before, control), control]
            done, before = match.end(), control
        return self._model.with_bos([*tokens, *self._as_text(prompt[done:], before, None)])

    def _as_text(self, text: str, before: int | None, after: int | None) -> Iterator[int]:
        """What lies between two control tokens, which may swallow the spaces beside them."""
        if before is not None and _attributes(self._model, before) & llama_cpp.LLAMA_TOKEN_ATTR_RSTRIP:
            text = text.lstrip(SPACE)
        if after is not None and _attributes(self._model, after) & llama_cpp.LLAMA_TOKEN_ATTR_LSTRIP:
            text = text.rstrip(SPACE)
        for token in self._model.tokenize(text, controls=False):
            # llama.cpp finds added tokens even when it is told to look for no control tokens.
            yield from self._spelled(token) if token in self._added else [token]

    def _spelled(self, token: int) -> Iterator[int]:
        rest = self._model.piece(token)
        while rest:
            size = next((n for n in range(len(rest), 0, -1) if rest[:n] in self._ordinary), 1)
            yield self._ordinary.get(rest[:size], self._ordinary[b"?"])
            rest = rest[size:]

    @cached_property
    def _controls(self) -> dict[str, int]:
        return control_tokens(self._model)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return any_token(self._controls)

    @cached_property
    def _added(self) -> set[int]:
        return {token for token in self._controls.values() if _attributes(self._model, token) & ADDED}

    @cached_property
    def _ordinary(self) -> dict[bytes, int]:
        tokens = range(self._model.vocabulary_size)
        return {
            self._model.piece(t): t for t in tokens if not _attributes(self._model, t) & (CONTROL | ADDED)
        }


def _attributes(model: LlamaModel, token: int) -> int:
    return int(llama_cpp.llama_vocab_get_attr(model.vocabulary, token))
