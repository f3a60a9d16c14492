"""The signal of a local model that is held to a set of classes."""

from confscreen.core.replies import Content
from confscreen.core.units import PROBABILITY
from confscreen.signals.definition import Attempt, Definition, Method


def _of_the_answer(attempt: Attempt) -> float | None:
    shares = {name.strip(): share for name, share in attempt.replies.first.choice_probabilities.items()}
    return shares.get(attempt.reading.answer or "")


CLASS_PROBABILITY = Definition(
    name="class_probability",
    column="class_probability",
    meaning="the probability of the chosen class",
    needs=frozenset({Content.CLASS_PROBABILITIES}),
    method=lambda _: Method(
        PROBABILITY, "the likeliest class's share of the classes' probability", "0–1", "during the answer"
    ),
    compute=_of_the_answer,
)
