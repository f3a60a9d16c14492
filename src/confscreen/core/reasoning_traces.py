"""How models mark their reasoning trace, and where a text's trace ends."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class TraceMarks:
    opening: str
    closing: str
    wrap_up: str  # what the model writes between its last thought and its answer
    trained: bool = True  # a chat template uses them; others appear where a prompt asks for them


def _tags(name: str, *, trained: bool = True) -> TraceMarks:
    return TraceMarks(f"<{name}>", f"</{name}>", f"\n</{name}>\n", trained)


_FINAL_CHANNEL = "<|channel|>final<|message|>"
TRACE_MARKS = (
    _tags("think"),  # DeepSeek, GLM, Qwen, SmolLM3
    _tags("seed:think"),
    TraceMarks(
        "<|channel|>analysis", _FINAL_CHANNEL, f"<|end|><|start|>assistant{_FINAL_CHANNEL}"
    ),  # gpt-oss
    TraceMarks("[THINK]", "[/THINK]", "[/THINK]"),  # Mistral
    TraceMarks("<|channel>thought", "<channel|>", "\n<channel|>"),  # Gemma
    TraceMarks("<|START_THINKING|>", "<|END_THINKING|>", "<|END_THINKING|>"),  # Command
    TraceMarks("◁think▷", "◁/think▷", "◁/think▷"),  # Kimi
    TraceMarks("<|begin_of_thought|>", "<|end_of_thought|>", "\n\n<|end_of_thought|>\n\n"),
    *(_tags(name, trained=False) for name in ("thinking", "thought", "reasoning", "scratchpad")),
)


def _any_of(marks: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, marks)), re.I | re.A)


OPENING_MARK = _any_of(marks.opening for marks in TRACE_MARKS)
CLOSING_MARK = _any_of(marks.closing for marks in TRACE_MARKS)
TRAINED_OPENING = _any_of(marks.opening for marks in TRACE_MARKS if marks.trained)
TRAINED_CLOSING = _any_of(marks.closing for marks in TRACE_MARKS if marks.trained)
_BY_MARK = {mark.lower(): marks for marks in TRACE_MARKS for mark in (marks.opening, marks.closing)}


@dataclass(frozen=True)
class Trace:
    end: int  # offset of the first character after it; the text's length if it is unclosed
    closed: bool
    marks: TraceMarks | None  # None where the text holds neither mark


def find_trace(text: str, *, opened: bool = False, trained_only: bool = False) -> Trace | None:
    """The trace that `text` begins with, which runs to the last closing mark. None if it has no trace.

    A closing mark needs no opening one, since many templates write that into the prompt. `opened` says that
    this one did, so that a text with no mark at all is an unclosed trace.
    """
    closings = list((TRAINED_CLOSING if trained_only else CLOSING_MARK).finditer(text))
    end = closings[-1].end() if closings else 0
    if opening := (TRAINED_OPENING if trained_only else OPENING_MARK).match(text[end:].lstrip()):
        return Trace(len(text), False, _BY_MARK[opening[0].lower()])
    if closings:
        return Trace(end, True, _BY_MARK[closings[-1][0].lower()])
    return Trace(len(text), False, None) if opened else None


def left_open(prompt: str) -> TraceMarks | None:
    """The marks of the trace that a prompt ends by opening."""
    return next((marks for marks in TRACE_MARKS if prompt.rstrip().endswith(marks.opening)), None)
