"""What a model says of its own confidence."""

from confscreen.config.probes import Probe
from confscreen.core.replies import Content
from confscreen.core.scales import Scale
from confscreen.core.units import BINARY, PROBABILITY
from confscreen.signals.definition import Attempt, Definition, Method

FORMATS = {
    Scale.PERCENT: "stated 0–100, kept as 0–1",
    Scale.PROBABILITY: "stated 0–1",
    Scale.CATEGORICAL: "ten classes, scored at their midpoints",
    Scale.BINARY: "two options, scored 1 and 0",
}
SECOND_TURN = "after the answer, in a second turn"


def _as_stated(probe: Probe) -> Method:
    return Method(
        BINARY if probe.scale is Scale.BINARY else PROBABILITY,
        "stated by the model",
        FORMATS[probe.scale],
        SECOND_TURN if probe.rating else "in the same reply as the answer",
        follow_ups=bool(probe.rating),
    )


def _weighted_mean(attempt: Attempt) -> float | None:
    rating, values = attempt.replies.rating, attempt.probe.choices
    if not rating or not rating.weighed_choices:
        return None
    return min(1.0, float(sum(values[choice] * p for choice, p in rating.weighed_choices.items())))


VERBAL = Definition(
    name="verbal",
    column="confidence",
    meaning="the confidence that the model stated",
    needs=frozenset({Content.STATEMENT}),
    method=_as_stated,
    compute=lambda attempt: attempt.reading.confidence,
    stated=True,
)
WEIGHTED = Definition(
    name="weighted",
    column="weighted_confidence",
    meaning="the model's rating, weighted by probability",
    needs=frozenset({Content.CHOICE_PROBABILITIES}),
    method=lambda _: Method(
        PROBABILITY, "the valid ratings, weighted by their probabilities", "0–1", SECOND_TURN, follow_ups=True
    ),
    compute=_weighted_mean,
)
