"""The config sections that name a user's data: items to ask, and results to import."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, PositiveInt, Tag, field_validator, model_validator

from confscreen.config.benchmarks import BENCHMARKS
from confscreen.config.section import Section, suggest

DEFAULT_GRADING = "auto"
NONE = "none"  # in place of a column's name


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


def _as_several(given: Any) -> Any:
    return () if given is None else (given,) if isinstance(given, str | int | float) else given


Texts = Annotated[
    tuple[str, ...], BeforeValidator(_as_several, json_schema_input_type=str | tuple[str, ...] | None)
]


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
    records: str | None = None
    """The path to a JSON file's records."""
    id: str | None = None
    """The column of ids, or `none`. By default, it is found by its name."""
    options: Texts = ()
    """One column of lists of options, a column for each, or `none`. By default, they are found by name."""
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

    def said(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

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


COLUMN_ROLES = (
    *("correct", "wrong", "abstained", "reply", "finish", "answer", "gold", "options", "confidence"),
    *("uncertainty", "probabilities", "logprobs", "tokens", "item", "question", "context", "cluster"),
    *("model_column", "condition", "by"),
)


class Roles(Section):
    """What a results file means. The keys are the options of `confscreen screen` with the same names.

    A column may be a path into JSON. `none` says that the file has no such column.
    """

    records: str | None = None
    """The path to a JSON file's records."""
    sheet: str | None = None
    correct: str | None = None
    """The column of correctness, or a harness's metric or scorer."""
    wrong: str | None = None
    """A column in which true means wrong."""
    verdicts: str | None = None
    """The labels of `correct` for right, wrong and, if there is one, not attempted: `A,B,C`."""
    abstained: Texts = ()
    """Columns that are true where the model gave no answer."""
    reply: str | None = None
    """The column of raw replies, or of stored completions."""
    finish: Texts = ()
    """Columns that say where a reply hit the token limit."""
    answer: str | None = None
    """The column of the model's answers."""
    gold: Texts = ()
    """One or more columns of gold answers."""
    classes: Classes = "auto"
    """The only answers that there are, or false. By default, the gold answers, if they are a closed set."""
    options: Texts = ()
    """One column of lists of options, or a column for each."""
    grading: str | None = None
    """A grader. Naming one grades the answers even if the file has verdicts of its own."""
    answer_label: Texts = ()
    """Further words that announce the answer in a reply."""
    confidence_label: Texts = ()
    confidence: Texts = ()
    """One or more columns in which higher is surer. `COL=SCALE` gives one a scale of its own."""
    uncertainty: Texts = ()
    """One or more columns in which lower is surer."""
    probabilities: Texts = ()
    """A column of probabilities for each option, or one column of lists."""
    numbered_from: Literal[0, 1] | None = None
    """The first option's number, where answers name the options of `probabilities` by number."""
    logprobs: str | None = None
    """The column of lists of token log-probabilities, or of stored completions."""
    tokens: str | None = None
    """The column of those tokens' texts."""
    apart: bool = False
    """Screen each column of `confidence` as a cell of its own."""
    scale: str | None = None
    missing: Texts = ()
    """Further values that stand for a missing one, such as -1."""
    item: Texts = ()
    """The column of item ids, or several that make one together."""
    question: str | None = None
    context: Texts = ()
    """Columns of passages or images, which tell apart items with one question."""
    repeats: Literal["pool", "first", "all"] | None = None
    """Where an item has several rows: pool them as its samples, keep the first, or take all as items."""
    cluster: str | None = None
    """A column whose value is shared by rows that are not independent, such as a document's or a user's."""
    unlabelled: Literal["wrong", "random", "all"] | None = None
    """An answer with no label counts as wrong, unless the labelled rows are a `random` sample.
    `all` says that the file has no labels."""
    model: str | None = None
    """The model's name, where no column gives it."""
    model_column: str | None = None
    condition: str | None = None
    """The column of conditions."""
    by: Texts = ()
    """Further columns to group by."""

    @property
    def verdict(self) -> str | None:
        """The column that says which answers are right, whichever way it does."""
        return self.correct or self.wrong

    def columns(self) -> dict[str, tuple[str, ...]]:
        """For each role that has any, the names of its columns."""
        return {role: _as_several(names) for role in COLUMN_ROLES if (names := getattr(self, role))}

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def said(self) -> dict[str, Any]:
        """The options that have a value, in the order above."""
        return self.model_dump(exclude_defaults=True, exclude={"path"})


class Import(Roles):
    """A results file. The other keys are the options of `confscreen screen` with the same names."""

    path: str
