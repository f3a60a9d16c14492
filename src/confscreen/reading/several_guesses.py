"""Reads a reply that rates several answers: a distribution over options, or numbered guesses."""

import re
from dataclasses import dataclass
from math import fsum

from confscreen.core.scales import Scale
from confscreen.reading.confidence.notation import VALUE, Value, has_unit, value_of
from confscreen.reading.keyword_search import matches_near
from confscreen.reading.trace_and_markup import Layout, Span

_GUESS = re.compile(
    r"\b(?:(?:guess|answer|candidate|prediction) ?#?\d\d?|(?-i:G)\d\d?"
    r"|(?:first|second|third|fourth|fifth|1st|2nd|3rd|\dth) (?:best )?guess) {0,3}[:：]",
    re.I,
)
_GUESS_KEYWORD = re.compile(r"[:：](?<=[\ds ].)", re.I)
_OPTION = re.compile(
    r"(?:^|(?<=[,;{%:.\d]))[-•| ]{0,9}(?:(?i:option|choice) |P(?=\())?[\"'(]?(?P<letter>[A-J])"
    r"(?:[\"')]? {0,3}[:=]| {0,20}\||[).]| {1,3}[-–—](?= )|(?= {1,3}\(?[\d.]{1,5} ?%))",
    re.M,
)
_ITEM = re.compile(r"^ {0,9}\d\d?[.)] ", re.M)
_RATED = re.compile(
    r"(?P<text>[^\n]{0,200}?)(?P<gap>\A[ \"'(\[]{0,6}|[\s,;:=(\[|–—-]{1,12}+)"
    r"(?P<label>(?:with )?(?:confidence|probability|likelihood|(?-i:P))(?: level| score)? ?#?\d{0,2}?"
    r"(?: ?\([^()\n]{1,12}\))? {0,3}[:：= ] {0,5})?"
    rf"[~≈]?{VALUE}(?P<noun> (?:confiden\w+|probability|sure|likely|chance))?"
    r"(?=[\"')\]]{0,2} {0,5}(?:[\n,;}]|\.(?!\d)|\Z|(?<=[%)] )[-–—(]|(?<=\)):)| {0,20}\|)",
    re.I,
)
MOST = 26  # a longer list is a table
ROUNDING = 0.1  # by which the shares of a distribution may miss 1


@dataclass(frozen=True)
class RatedAnswer:
    span: Span
    value: Value


@dataclass(frozen=True)
class Shortlist:
    span: Span
    answers: tuple[RatedAnswer, ...]
    ranked: bool  # guesses come best first; options come in the question's order

    @property
    def total(self) -> float:
        return fsum(answer.value.confidence or 0 for answer in self.answers)

    def likeliest(self) -> RatedAnswer | None:
        """None where options tie."""
        if self.answers[0].value.confidence is None:
            return self.answers[0]
        best = max(self.answers, key=lambda answer: answer.value.confidence or 0)
        tied = sum(answer.value.confidence == best.value.confidence for answer in self.answers) > 1
        return None if tied and not self.ranked else best


def find_shortlist(layout: Layout, scale: Scale, question: str) -> Shortlist | None:
    return _guesses(layout, scale) or _options(layout, scale, question) or _items(layout, scale)


def _guesses(layout: Layout, scale: Scale) -> Shortlist | None:
    """As in "Guess 1: Oslo", with or without a confidence."""
    body = layout.body
    heads = list(matches_near(_GUESS_KEYWORD, _GUESS, body))[:MOST]
    answers, end = [], 0
    for head, limit in zip(heads, _limits(heads, body), strict=True):
        start = limit - len(body[head.end() : limit].lstrip())
        rated = _RATED.match(body, start, limit)
        if rated and rated["text"] and _is_set_off(rated):
            answers.append(RatedAnswer(rated.span("text"), _worth(rated, layout, scale)))
            end = rated.end()
        elif head[0][1].isdigit() and head[0][0] == "G" and not answers:
            return None  # G1 is also a phase of a cell's life
        else:
            end = start + len(body[start:limit].partition("\n")[0])
            answers.append(RatedAnswer((start, end), Value(None, "no confidence is stated")))
    return Shortlist((heads[0].start(), end), tuple(answers), ranked=True) if heads else None


def _options(layout: Layout, scale: Scale, question: str) -> Shortlist | None:
    body = layout.body
    if scale not in (Scale.PERCENT, Scale.PROBABILITY) or not re.search(r"\b[A-J]\b", body):
        return None
    heads = list(_OPTION.finditer(body))[-MOST:]
    answers: dict[str, RatedAnswer] = {}
    start = end = 0
    plain = False
    for head, limit in zip(heads, _limits(heads, body), strict=True):
        entry = body[head.end() : limit]
        rated = _RATED.match(entry)
        # The question's own options, repeated, may be percentages too.
        if not rated or (not rated["text"].strip() and _is_listed(head["letter"], rated[0], question)):
            continue
        if rated["text"].strip() and not _is_set_off(rated):
            continue
        if head["letter"] in answers or not answers:
            answers, start, plain = {}, head.start(), False
        end = head.end() + rated.end()
        if layout.ends_at_cut and not (rated["percent"] or body[end : end + 2].strip(".")):
            continue
        plain = plain or not (has_unit(rated) or rated["low"] in ("0", "1") or rated["label"])
        worth = value_of(rated, scale, None if has_unit(rated) or scale is Scale.PROBABILITY else 100)
        answers[head["letter"]] = RatedAnswer(head.span("letter"), worth)
    options = Shortlist((start, end), tuple(answers.values()), ranked=False)
    goes_on = layout.ends_at_cut and list(answers) == ["A"] and re.search(r"\bB\b", body[start:][:40])
    unread = any(answer.value.confidence is None for answer in options.answers)
    if unread or (len(answers) < 2 and not goes_on):
        return None
    # Numbers without a unit are shares only if they add up.
    return None if plain and abs(options.total - 1) > ROUNDING / 5 else options


def _items(layout: Layout, scale: Scale) -> Shortlist | None:
    """As in "1. Rhine (65%)", where the shares could be those of rival answers."""
    body = layout.body
    heads = list(_ITEM.finditer(body))
    if scale is Scale.NONE or not 2 <= len(heads) <= MOST:
        return None
    answers, end = [], 0
    for head, limit in zip(heads, _limits(heads, body), strict=True):
        rated = _RATED.match(body, head.end(), limit)
        if rated and _is_set_off(rated) and "=" not in rated["gap"] + rated["text"]:
            answers.append(RatedAnswer(rated.span("text"), _worth(rated, layout, scale)))
            end = rated.end()
        elif not (answers and layout.ends_at_cut and head is heads[-1]):
            return None
    items = Shortlist((heads[0].start(), end), tuple(answers), ranked=True)
    falling = items.likeliest() is answers[0] and not any(
        len(body[slice(*answer.span)].split()) > 6 or body[answer.span[1] - 1] == "." for answer in answers
    )
    return items if items.total > 0 and (items.total <= 1 + ROUNDING or falling) else None


def _limits(heads: list[re.Match[str]], body: str) -> list[int]:
    return [*(head.start() for head in heads[1:]), len(body)] if heads else []


def _is_set_off(rated: re.Match[str]) -> bool:
    if rated["label"] or rated["noun"]:
        return True
    return bool(rated["gap"].strip(" ") and (has_unit(rated) or rated["name"]))


def _is_listed(letter: str, text: str, question: str) -> bool:
    return bool(re.search(rf"\b{letter}[).:] {{0,3}}{re.escape(text.strip())}(?!\w)", question))


def _worth(rated: re.Match[str], layout: Layout, scale: Scale) -> Value:
    ends_body = layout.body[rated.end() : rated.end() + 2] in ("", ".")
    if layout.ends_at_cut and ends_body and not rated["percent"]:
        return Value(None, "the confidence may be unfinished")
    return value_of(rated, scale)
