"""The signal of a probe that weighs a multiple-choice item's options."""

import re

from confscreen.core.replies import Content, Reply
from confscreen.core.units import PROBABILITY
from confscreen.signals.definition import Attempt, Definition, Method

# A server writes freely, and the first word of "I think" or "A good guess" is no option's letter.
OPENS_WITH_LETTER = re.compile(r"\W*[A-Za-z] *(?:[^\w\s'’]|\n|$)")


def letter_probabilities(reply: Reply) -> dict[str, float]:
    """Empty where the options were not weighed."""
    if not OPENS_WITH_LETTER.match(reply.text):
        return {}
    return {letter.strip(): min(1.0, share) for letter, share in reply.weighed_choices.items()}


def _of_the_answer(attempt: Attempt) -> float | None:
    return letter_probabilities(attempt.replies.first).get(attempt.reading.answer or "")


OPTION = Definition(
    name="option_probability",
    column="option_probability",
    meaning="the probability of the chosen option",
    needs=frozenset({Content.OPTION_PROBABILITIES}),
    method=lambda _: Method(
        PROBABILITY, "the likeliest option's share of the letters' probability", "0–1", "during the answer"
    ),
    compute=_of_the_answer,
)
