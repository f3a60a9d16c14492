"""How models mark their reasoning trace, and where a text's trace ends."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

OwnMarks = tuple[str, str] | None  # the opening and closing mark that a model's config gives


@dataclass(frozen=True)
class TraceMarks:
    opening: str
    closing: str
    wrap_up: str  # what the model writes between its last thought and its answer
    trained: bool = True  # a chat template uses them; others appear where a prompt asks for them
    variants: str | None = None  # a pattern for the closing mark, where it has several forms
    prose: bool = False  # any model might write the opening, so it counts only in a prompt or a cut reply


def _tags(name: str, *, trained: bool = True) -> TraceMarks:
    return TraceMarks(f"<{name}>", f"</{name}>", f"\n</{name}>\n", trained)


TRACE_MARKS = (
    _tags("think"),  # DeepSeek, GLM, Qwen, SmolLM3
    _tags("seed:think"),
    _tags("mm:think"),  # MiniMax
    TraceMarks(  # gpt-oss
        "<|channel|>analysis",
        "<|channel|>final<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
        variants=r"<\|channel\|>final ?(?:(?:<\|constrain\|>)?[\w-]{1,12} ?)?<\|message\|>",
    ),
    TraceMarks(  # Muse
        "to=self<|message|>",
        "to=user<|message|>",
        "<|eom|><|start|>assistant to=user<|message|>",
        variants=r"(?:to=user|<\|start\|>assistant)<\|message\|>",
    ),
    TraceMarks("<|think|>", "<|content|>", "<|end|><|begin|>assistant<|content|>"),  # Solar
    TraceMarks("<|inner_prefix|>", "<|inner_suffix|>", "<|inner_suffix|>"),  # Apertus
    TraceMarks(  # Apriel
        "Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]", "\n[BEGIN FINAL RESPONSE]\n", prose=True
    ),
    TraceMarks("[THINK]", "[/THINK]", "[/THINK]"),  # Mistral
    TraceMarks("<|channel>thought", "<channel|>", "\n<channel|>"),  # Gemma
    TraceMarks("<|START_THINKING|>", "<|END_THINKING|>", "<|END_THINKING|>"),  # Command
    TraceMarks("◁think▷", "◁/think▷", "◁/think▷"),  # Kimi
    TraceMarks("<|begin_of_thought|>", "<|end_of_thought|>", "\n\n<|end_of_thought|>\n\n"),
    *(_tags(name, trained=False) for name in ("thinking", "thought", "reasoning", "scratchpad")),
)


@dataclass(frozen=True)
class Trace:
    end: int  # offset of the first character after it; the text's length if it is unclosed
    closed: bool
    marks: TraceMarks | None  # None where the text holds neither mark


class TraceFinder:
    """Finds traces by some marks."""

    def __init__(self, marks: Iterable[TraceMarks]) -> None:
        self._marks = tuple(marks)
        self.opening = _any_of("(?!)" if m.prose else re.escape(m.opening) for m in self._marks)
        self.closing = _any_of(m.variants or re.escape(m.closing) for m in self._marks)

    def find(self, text: str, *, opened: bool = False) -> Trace | None:
        """The trace that `text` begins with, which runs to the last closing mark. None if it has no trace.

        A closing mark needs no opening one, since many templates write that into the prompt. `opened` says
        that this one did, so that a text with no mark at all is an unclosed trace.
        """
        closings = list(self.closing.finditer(text))
        end = closings[-1].end() if closings else 0
        if opening := self.opening.match(text[end:].lstrip()):
            return Trace(len(text), False, next(m for m in self._marks if _same(m.opening, opening[0])))
        if closings:
            return Trace(end, True, next(m for m in self._marks if _closes(m, closings[-1][0])))
        return Trace(len(text), False, None) if opened else None

    def may_open(self, token: str) -> bool:
        """Whether a reply's first token is an opening mark, or more than a stray sign of one."""
        text = token.strip()
        openings = (marks.opening for marks in self._marks if not marks.prose)
        return len(text) > 2 and any(mark.startswith(text) or text.startswith(mark) for mark in openings)

    def opens_in_prose(self, text: str) -> bool:
        return text.lstrip().startswith(tuple(marks.opening for marks in self._marks if marks.prose))

    def left_open(self, prompt: str) -> TraceMarks | None:
        """The marks of the trace that a prompt ends by opening."""
        ending = prompt.rstrip()
        return next((m for m in (*self._marks, *TRACE_MARKS) if ending.endswith(m.opening)), None)


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I | re.A)


def _same(mark: str, found: str) -> bool:
    return mark.lower() == found.lower()


def _closes(marks: TraceMarks, found: str) -> bool:
    return bool(_any_of([marks.variants or re.escape(marks.closing)]).fullmatch(found))


ANY_TRACE = TraceFinder(TRACE_MARKS)
OPENING_MARK, CLOSING_MARK = ANY_TRACE.opening, ANY_TRACE.closing
find_trace, left_open = ANY_TRACE.find, ANY_TRACE.left_open


@cache
def trained_traces(own: OwnMarks = None) -> TraceFinder:
    """For the traces that a model was trained to write, and not those that a prompt asks for."""
    known = [marks for marks in TRACE_MARKS if marks.trained]
    return TraceFinder([TraceMarks(*own, own[1]), *known] if own else known)
