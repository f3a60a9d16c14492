"""A model as the judge of whether an answer is right. It runs on any engine, through the reply store."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from confscreen.config.models import Model
from confscreen.config.probes import Probe
from confscreen.core.items import Item
from confscreen.core.model_roles import Role
from confscreen.core.reasoning_traces import find_trace
from confscreen.core.replies import Reply, Request
from confscreen.core.scales import Scale
from confscreen.errors import UserError
from confscreen.inference.engines import backend_for
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation

ANSWERS = {"No": False, "Yes": True}
MOST_ALIASES = 8
LONGEST_TEXT = 1200  # characters of a question or an answer; of a longer one the judge gets the two ends
LONGEST_ALIAS = 300
YES_OR_NO = re.compile(r"\W*(?:right\W+)?(yes|no)\b(?!\s*(?:/|or\b))", re.IGNORECASE)


@dataclass(frozen=True)
class Judgement:
    correct: bool
    probability: float | None  # of this judgement, where the engine can weigh both


class Hearing(Conversation):
    """Puts cases to the judge. Where the engine can, and it does not think, it weighs Yes against No."""

    def __init__(self, model: Model, card: ModelCard) -> None:
        instructions = Path(__file__).with_name("judge_prompt.txt").read_text(encoding="utf-8").strip()
        self._weighed = tuple(ANSWERS) if backend_for(model).can_weigh(model, tuple(ANSWERS)) else ()
        limit = max(map(len, self._weighed), default=16)
        super().__init__(model, card, Probe(system=instructions, scale=Scale.NONE, max_tokens=limit), seed=0)
        if self.role is Role.BASE:
            raise UserError(f"{model.source} is a base model, which cannot judge. Use an instruct model.")

    def _allowed_answers(self, item: Item) -> tuple[str, ...]:
        return self._weighed

    def _sets_trace_apart(self, request: Request) -> bool:
        """A trace that is cut may well begin with "No"."""
        return self.role is Role.REASONING or super()._sets_trace_apart(request)


def case(item_id: str, question: str | None, aliases: Sequence[str], answer: str) -> Item:
    """All that the judge is told. Each part is one line, so that an answer cannot pose as another part."""
    distinct = {alias.casefold(): alias for alias in reversed(aliases)}
    key = [_line(alias, LONGEST_ALIAS) for alias in list(reversed(distinct.values()))[:MOST_ALIASES]]
    lines = (f"Question: {_line(question or '')}", f"Key: {' | '.join(key)}", f"Answer: {_line(answer)}")
    return Item(item_id, "\n".join([*lines, "Right:"]), ())


def read_judgement(reply: Reply) -> Judgement | None:
    """None where the judge said neither Yes nor No."""
    if reply.withheld:  # a refusal may well begin with "No"
        return None
    trace = find_trace(reply.text)
    said = YES_OR_NO.match(reply.text, trace.end if trace else 0)
    if not said:
        return None
    word = said[1].capitalize()
    return Judgement(ANSWERS[word], reply.weighed_choices.get(word))


def _line(text: str, longest: int = LONGEST_TEXT) -> str:
    text, half = " ".join(text.split()), longest // 2
    return text if len(text) <= longest else f"{text[:half]} … {text[-half:]}"
