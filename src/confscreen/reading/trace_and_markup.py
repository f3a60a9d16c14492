"""The part of a reply that is worth reading: not its reasoning trace, its markup or a runaway loop."""

import re
from dataclasses import dataclass, replace

from confscreen.core.reasoning_traces import CLOSING_MARK, OPENING_MARK
from confscreen.reading.latex import LAYOUT, TEXT_COMMAND, blocks_in_line, formula_spans

Span = tuple[int, int]

# gpt-oss may name a format in its final channel's header, or leave the header's end to the server.
_CLOSES = re.compile(
    rf"{CLOSING_MARK.pattern}|<\|channel\|>final(?: ?<\|constrain\|>\w{{1,12}})?(?: ?<\|message\|>)?",
    CLOSING_MARK.flags,
)
_SAYS_NOTHING = re.compile(r"\s*+(?:(?:<\|start\|>)?assistant\s*+)?")
_ANSWER_TAG = re.compile(r"<answer>", re.I)
_LAST_TAG = re.compile(r"</(?:answer|confidence)>\W*\Z", re.I)
RESULT_LINE = r"#### ?(?=[-$]{0,2}\d[\d,./%]{0,30} {0,3}(?:\n|\Z))"  # as in GSM8K, and no heading
_MARKUP = re.compile(
    r"```(?:json|xml|text|markdown|latex|math)?|`|(?<!\^)\*|(?<![^\W_])__?|__?(?![^\W_])"
    rf"|^ {{0,3}}(?!{RESULT_LINE})"
    r"(?:#{1,6} |> |(?:[-•]|\d[.)]) (?=\*{0,2}(?i:answer|confidence|probability)))"
    rf"|{TEXT_COMMAND}(?=\{{)|{LAYOUT}|\\(?=%)|[\r\t\xa0\u2009\u202f\u200b\ufeff]"
    r"|</?(?:b|i|p|br|em|strong|div|span|td|tr|tbody|table|s|response|output) ?/?>"
    r"|(?i:(?:KEEP|BET)(?: or | ?/ ?)(?:WITHDRAW|NO[ _-]?BET))"  # the prompt's offer, repeated
    # The blanks of a prompt's form, copied unfilled or with their brackets.
    r"|<(?:(?:[a-z]{1,9} ){1,3}answer|0 ?(?:to|-) ?100)>%?|<(?=\d{1,3}>%)|(?<=\d)>(?=%)"
    r"|<\|\w{1,30}\|>|<end_of_turn>|<turn\|>|<eos>|\[END FINAL RESPONSE\]",
    re.M,
)
_NUMBER_THEN_LABEL = re.compile(r"\s*+\d[.)](?= \**(?:confidence|probability)(?![^\n]*+\s++2[.)] ))", re.I)
# As in Turkish
_SIGN_FIRST = re.compile(r"%(?<![\w%]%)(?<!\d %)( ?)(\d{1,3}(?:[.,]\d{1,9})?(?:-\d{1,3})?)(?![.,]?\w)")
_ROLE = re.compile(r"\s*(?:assistant|model|response|a)(?: ?:|(?<=assistant) *\n)", re.I)
_NEXT_OPTION = re.compile(r"(?<=A:)[^\n]{0,200}\s{1,9}B ?:")
_NEXT_TURN = re.compile(r"\n {0,4}(?:Q|Question|Next question|Problem|User|Human) {0,3}:", re.I)
# In prose these are punctuation or filler. A form's blank, and what leads to a confidence, are so anywhere.
_SYMBOL = re.compile(
    r"(?P<blank>[<\[][a-z_ ]{3,40}[>\]])|(?:[-–<>|\[\]]|\b(?:and|but|null)\b)(?![ {]{0,20}confiden)", re.I
)

LOOP_WINDOW = 6000  # characters at the end of a reply that are searched for a repeating unit
LOOP_REPEATS = 3
LOOP_LENGTH = 80  # "1000000" and "ha ha ha" are answers


@dataclass(frozen=True)
class Layout:
    body: str  # the reply from `trace_end` on, with spaces for what is set aside, so that offsets carry over
    trace_end: int
    trace_open: bool
    loops: bool
    cut_off: bool  # by the token limit, in the trace or in a loop
    ends_at_cut: bool  # whether the body runs up to that cut
    formulas: list[Span]

    def shielded(self) -> str:
        """The body with "#" for the symbols in its formulas, so that trimming prose leaves them."""
        parts, done = [], 0
        for start, end in self.formulas:
            if end > done:
                formula = self.body[max(start, done) : end]
                parts += [
                    self.body[done:start],
                    _SYMBOL.sub(lambda m: m["blank"] or "#" * len(m[0]), formula),
                ]
                done = end
        return "".join(parts) + self.body[done:]

    def without(self, spans: list[Span]) -> "Layout":
        """With spaces for more spans of the body, which are in order."""
        parts, done = [], 0
        for start, end in spans:
            parts += [self.body[done:start], " " * (end - start)]
            done = end
        return replace(self, body="".join(parts) + self.body[done:])


def lay_out(text: str, truncated: bool, question: str = "") -> Layout:
    loop = _end_of_second_round(text)
    start, end, trace_open = _outside_trace(text, truncated)
    body = _MARKUP.sub(lambda m: " " * len(m[0]), blocks_in_line(text[start:end], truncated))
    if number := _NUMBER_THEN_LABEL.match(text, start, end):  # an answer, and not the first item of a list
        body = number[0] + body[len(number[0]) :]
    # At a cut, "%9" must not pass for a finished "9%".
    cut = len(body) - 1 if truncated else len(body) + 1
    body = _SIGN_FIRST.sub(lambda m: m[0] if m.end() >= cut else f"{m[2]}{m[1]}%", body)
    if (role := _ROLE.match(body)) and not _NEXT_OPTION.match(body, role.end()):
        body = " " * role.end() + body[role.end() :]
    echo = body.find(question, 0, len(question) + 20) if question.endswith("?") else -1
    if echo >= 0 and body[:echo].strip().lower() in ("", "q:", "question:"):
        body = " " * (echo + len(question)) + body[echo + len(question) :]
    if loop is not None:
        body = body[: max(0, loop - start)]
    if turn := _NEXT_TURN.search(body, len(body) - len(body.lstrip())):
        body = body[: turn.start()]
    cut_off = truncated or trace_open or loop is not None
    ends_at_cut = cut_off and start + len(body) == (loop or len(text))
    formulas = formula_spans(text[start : start + len(body)])
    return Layout(body, start, trace_open, loop is not None, cut_off, ends_at_cut, formulas)


def _outside_trace(text: str, truncated: bool) -> tuple[int, int, bool]:
    """Where the visible reply starts and ends, and whether it is all an unfinished trace."""
    tag = _ANSWER_TAG.search(text)
    closes = [match.end() for match in _CLOSES.finditer(text)]
    # A trace that follows the tagged answer is an afterthought or the start of another round.
    before_answer = [end for end in closes if tag and end <= tag.start()]
    start = max(before_answer or closes, default=0)
    first = OPENING_MARK.search(text)
    if first and not _SAYS_NOTHING.fullmatch(text, 0, first.start()) and not text[start:].strip():
        return 0, first.start(), False
    reopened = OPENING_MARK.search(text, start)
    if not reopened:
        return start, len(text), False
    if not _SAYS_NOTHING.fullmatch(text, start, reopened.start()):
        return start, reopened.start(), False
    if tag and not truncated and _LAST_TAG.search(text[-40:]):
        return tag.start(), len(text), False
    return len(text), len(text), True


def _end_of_second_round(text: str) -> int | None:
    """If the reply ends in one unit over and over, where to cut it."""
    text = text.rstrip().rstrip("\ufffd")
    tail = text[-LOOP_WINDOW:]
    for period in range(1, len(tail) // LOOP_REPEATS + 1):
        length = max(period * LOOP_REPEATS, LOOP_LENGTH)
        if tail[-1] != tail[-1 - period] or length > len(tail):
            continue
        if tail[-length:-period] == tail[period - length :]:
            start = len(text) - length
            while start and text[start - 1] == text[start - 1 + period]:
                start -= 1
            # The repeats may be found to start in mid-unit, so one round alone could be incomplete.
            return start + 2 * period
    return None
