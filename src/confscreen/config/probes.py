"""Probes: how a question is put and how confidence is asked for. They are data, in YAML."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import yaml
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from confscreen.config.bundled_files import RESOURCES
from confscreen.config.section import Section, suggest
from confscreen.core.answer_form import AnswerForm
from confscreen.core.placeholders import placeholder_key, placeholders
from confscreen.core.scales import BINARY_LABELS, CLASSES, Scale

PROBES_FOLDER = RESOURCES / "probes"


class Rating(Section):
    """A second turn that asks for confidence in the answer just given."""

    user: str
    """The request for a rating. It may hold the same placeholders as the first turn."""
    constrain: bool = False
    """Allow only valid ratings, and also report their probability-weighted mean."""
    choices: dict[str, float] | None = None
    """The valid ratings, each with its value from 0 to 1. By default, those of the scale."""
    max_tokens: PositiveInt = 32
    """The longest rating, where it is not constrained."""


class Samples(Section):
    """Further, sampled replies. The share that agrees with the greedy answer is a signal."""

    k: int = Field(ge=2)
    temperature: PositiveFloat = 1.0


class Example(Section):
    """A turn and its reply, which the model is shown before each item. No item's columns are filled in."""

    user: str = Field(min_length=1)
    assistant: str = Field(min_length=1)


class Probe(Section):
    """One way to put a question and get confidence signals back."""

    extends: str | None = None
    """A shipped probe that supplies every key not given here."""
    system: str | None = None
    """The system prompt."""
    user: str = "{question}"
    """The first user turn. `{question}` stands for the question and its options, `{name}` for any column."""
    examples: tuple[Example, ...] = ()
    """Turns that show the model how to reply."""
    scale: Scale = Scale.PERCENT
    """The scale of the stated confidence; `none` where none is asked for."""
    max_tokens: PositiveInt | None = None
    """The longest first reply, if shorter than the model's limit. Reasoning models keep their own limit."""
    room: PositiveInt | None = None
    """Tokens that a reply may need. It raises the model's default limit, and never its own `max_tokens`."""
    weigh_options: bool = False
    """The answer is the likeliest of the options' letters, and its probability is a signal."""
    constrain: bool = False
    """Hold the reply to the items' classes, or to a JSON object of their fields."""
    answer_key: str | None = None
    """The key that holds the answer, where the reply is a JSON object."""
    refusal: str | None = Field(default=None, pattern=r"\S")
    """The reply to an item that cannot be answered. By default `unanswerable`, where a set has such items."""
    rating: Rating | None = None
    samples: Samples | None = None
    needs_logprobs: bool = False
    """The probe has no point without log-probabilities, so a server that lacks them is refused."""

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, data: Any) -> Any:
        if isinstance(data, dict) and (parent := data.get("extends")):
            if parent not in shipped_probe_names():
                raise ValueError(
                    f"no shipped probe '{parent}'. {suggest(str(parent), shipped_probe_names())}"
                )
            return shipped_probe(parent).model_dump() | data | {"extends": None}
        return data

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if "question" not in map(placeholder_key, placeholders(self.user)):
            raise ValueError("`user` must hold {question}, or the model never sees the question")
        if self.weigh_options and (self.samples or (self.scale is not Scale.NONE and not self.rating)):
            raise ValueError(
                "`weigh_options` gives one letter, so it takes no `samples`, and needs `scale: none` "
                "unless there is a `rating` turn"
            )
        if self.constrain and (self.weigh_options or (self.scale is not Scale.NONE and not self.rating)):
            raise ValueError(
                "`constrain` leaves room for the answer alone, so it takes no `weigh_options`, and needs "
                "`scale: none` unless there is a `rating` turn"
            )
        if self.rating and self.scale is Scale.NONE:
            raise ValueError("a `rating` turn needs a `scale` other than none")
        if self.rating and self.rating.choices is not None:
            values = set(self.rating.choices.values())
            if len(values) < 2 or not all(0 <= value <= 1 for value in values):
                raise ValueError("`rating.choices` needs two or more different values from 0 to 1")
            if self.scale is Scale.BINARY and values != {0, 1}:
                raise ValueError("on the binary scale, each of `rating.choices` is 0 or 1")
            if not all(choice.strip() for choice in self.rating.choices):
                raise ValueError("`rating.choices` may not hold an empty rating")
        return self

    def form_for(self, form: AnswerForm) -> AnswerForm:
        """That of a set's answers, under this probe."""
        refusal = None if self.weigh_options or form.fields else self.refusal or form.refusal
        return form if refusal == form.refusal else replace(form, refusal=refusal)

    @property
    def replies_per_item(self) -> int:
        return 1 + bool(self.rating) + (self.samples.k if self.samples else 0)

    @property
    def choices(self) -> dict[str, float]:
        """The valid outputs of the rating turn, and the confidence that each stands for."""
        if self.rating and self.rating.choices:
            return self.rating.choices
        return {
            Scale.PERCENT: {str(step): step / 100 for step in range(101)},
            Scale.PROBABILITY: {f"{step / 10:.1f}": step / 10 for step in range(11)},
            Scale.CATEGORICAL: {name.capitalize(): value for name, value in CLASSES.items()},
            Scale.BINARY: {label.upper(): BINARY_LABELS[label] for label in ("keep", "withdraw")},
        }.get(self.scale, {})


@dataclass(frozen=True)
class ProbeNeeds:
    """What some probes need of their items, each with a probe that needs it."""

    placeholders: dict[str, str]
    options: str | None
    form: str | None = None  # classes or fields, to hold the reply to
    prose: str | None = None  # it asks for no JSON, and so for no fields

    @classmethod
    def of(cls, probes: Mapping[str, Probe]) -> Self:
        wanted: dict[str, str] = {}
        for name, probe in probes.items():
            for turn in (probe.system, probe.user, probe.rating and probe.rating.user):
                wanted = dict.fromkeys(placeholders(turn or ""), name) | wanted
        wanted.pop("question", None)
        weighing = (name for name, probe in probes.items() if probe.weigh_options)
        holding = (name for name, probe in probes.items() if probe.constrain)
        texts = {name: f"{p.system} {p.user}".lower() for name, p in probes.items() if not p.constrain}
        prose = (name for name, text in texts.items() if "json" not in text and "{fields}" not in text)
        return cls(wanted, next(weighing, None), next(holding, None), next(prose, None))


def shipped_probe_names() -> list[str]:
    return sorted(path.stem for path in PROBES_FOLDER.glob("*.yaml"))


def shipped_probe(name: str) -> Probe:
    return Probe.model_validate(yaml.safe_load((PROBES_FOLDER / f"{name}.yaml").read_bytes()))
