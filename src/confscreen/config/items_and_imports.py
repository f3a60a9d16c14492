"""The config sections that name a user's data: items to ask, and results to import."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, PositiveInt, Tag, field_validator, model_validator

from confscreen.config.benchmarks import BENCHMARKS
from confscreen.config.section import Section, suggest

DEFAULT_GRADING = "auto"


def _as_classes(given: Any) -> Any:
    if isinstance(given, str):  # as on a command line
        given = given.split(",") if "," in given else given.lower() != "false" and given.lower()
    if isinstance(given, list | tuple):
        if any(name is None or isinstance(name, bool) for name in given):
            raise ValueError("YAML reads yes, no, true, false and null as no text. Put each class in quotes")
        names = [str(name).strip() for name in given]
        if not all(names) or not 2 <= len(set(names)) == len(names):
            raise ValueError("list two or more classes, each once")
        return tuple(names)
    if given is not False and given not in ("auto", True):
        raise ValueError("give auto, false, or a list of the classes in [brackets]")
    return given and "auto"


Classes = Annotated[Literal["auto", False] | tuple[str, ...], BeforeValidator(_as_classes)]


class Items(Section):
    """A set of items."""

    path: str | None = None
    """A file with the columns id, question and aliases, and options for multiple choice."""
    hub: str | None = Field(default=None, examples=list(BENCHMARKS))
    """A benchmark's name, in place of `path`."""
    n: PositiveInt | None = None
    """The size of a seeded sample. By default, every item."""
    draw: Literal["nested", "paper"] = "nested"
    """`nested` keeps the earlier items when `n` rises; `paper` is the draw of arXiv:2604.22215."""
    grading: str | None = None
    """The name of a grader. By default, the benchmark's own."""
    name: str | None = None
    """The set's name in reports. By default, the file's or the benchmark's."""
    context: bool | str = True
    """The column of passages that the model is shown, or false. By default, it is found by its name."""
    question: str | None = None
    """The column of questions. By default, it is found by its name."""
    answer: str | None = None
    """The column of gold answers. By default, it is found by its name."""
    classes: Classes = "auto"
    """The only answers that there are, or false. By default, the gold answers, if they are a closed set."""
    fields: tuple[str, ...] = ()
    """The fields to extract: keys of the gold object, or columns. By default, all of the object's keys."""
    by: tuple[str, ...] = ()
    """Columns to group by. Each group is screened on its own."""
    conditions: tuple[str, ...] = ()
    """The probes for this set. By default, the study's."""

    @field_validator("hub")
    @classmethod
    def _is_known(cls, hub: str | None) -> str | None:
        name = hub and hub.lower().replace("_", "-")
        if name is not None and name not in BENCHMARKS:
            raise ValueError(f"no benchmark '{hub}'. {suggest(name, BENCHMARKS)}")
        return name

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.hub is None):
            raise ValueError(f"give either `path`, or `hub` with one of {', '.join(BENCHMARKS)}")
        if self.question and self.question == self.answer:
            raise ValueError("`question` and `answer` name one column. Name two")
        if self.fields and isinstance(self.classes, tuple):
            raise ValueError("give `classes` or `fields`, not both")
        return self

    @property
    def benchmark(self) -> str:
        return self.name or (BENCHMARKS[self.hub].title if self.hub else Path(str(self.path)).name)

    @property
    def label(self) -> str:
        """What tells it from a study's other sets."""
        return self.name or self.hub or Path(str(self.path)).stem

    @property
    def grader(self) -> str:
        return self.grading or (BENCHMARKS[self.hub].grading if self.hub else DEFAULT_GRADING)


ItemSets = Annotated[
    Annotated[Items, Tag("[one]")] | Annotated[tuple[Items, ...], Tag("[several]")],
    Discriminator(lambda given: "[several]" if isinstance(given, list | tuple) else "[one]"),
]


def _as_several(given: Any) -> Any:
    return () if given is None else (given,) if isinstance(given, str | int | float) else given


Texts = Annotated[
    tuple[str, ...], BeforeValidator(_as_several, json_schema_input_type=str | tuple[str, ...] | None)
]


class Import(Section):
    """A results file. The other keys are the options of `confscreen screen` with the same names."""

    path: str
    by: tuple[str, ...] = ()
    """Further columns to group by."""
    correct: str | None = None
    """The column of correctness, or a harness's metric or scorer."""
    verdicts: str | None = None
    """That column's labels for right, wrong and, if there is one, not attempted: `A,B,C`."""
    grading: str | None = None
    """A grader. Naming one grades the answers even if the file has verdicts of its own."""
    confidence: Texts = ()
    """One or more columns in which higher is surer. `COL=SCALE` gives one a scale of its own."""
    uncertainty: Texts = ()
    """One or more columns in which lower is surer."""
    item: str | None = None
    scale: str | None = None
    model: str | None = None
    """The model's name, where no column gives it."""
    reply: str | None = None
    """The column of raw replies."""
    answer_label: Texts = ()
    """Further words that announce the answer in a reply."""
    confidence_label: Texts = ()
    gold: str | None = None
    """The column of gold answers."""
    classes: Classes = "auto"
    """The only answers that there are, or false. By default, the gold answers, if they are a closed set."""
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    """Further values that stand for a missing one, such as -1."""
    cluster: str | None = None
    """A column whose value is shared by rows that are not independent, such as a document's or a user's."""
    unlabelled: Literal["wrong", "random"] | None = None
    """An answer with no label counts as wrong, unless the labelled rows are a `random` sample."""
    repeats: Literal["pool", "first", "all"] | None = None
    """Where an item has several rows: pool them as its samples, keep the first, or take all as items."""
