"""A study's config.yaml."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, ValidationError, model_validator

from confscreen.config.items_and_imports import Import, Items, ItemSets, Texts
from confscreen.config.models import MAX_BATCH, Model
from confscreen.config.probes import Probe, ProbeNeeds, shipped_probe, shipped_probe_names
from confscreen.config.section import Section, first_problem, suggest
from confscreen.config.settings import Settings
from confscreen.errors import UserError

NAME = r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}"  # safe as a folder name and on a command line


def folder_name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9._+-]+", "-", label).strip("._+-")[:80] or "unnamed"


@dataclass(frozen=True)
class Task:
    """What a condition asks of every model: one probe, on one set of items."""

    set_name: str
    items: Items
    probe: Probe


class Labels(Section):
    """Words that announce the parts of a reply, beside those that are known."""

    answer: Texts = ()
    confidence: Texts = ()


class Config(Settings):
    """A confscreen study."""

    items: ItemSets | None = None
    """One set of items, or a list of sets that are screened apart."""
    models: dict[str, Model] = {}
    conditions: tuple[str, ...] = ("numeric", "categorical")
    """Names of shipped probes, or of those under `probes`."""
    probes: dict[str, Probe] = {}
    imports: dict[str, Import] = {}
    """Results files, screened beside the models or in their place."""
    labels: Labels = Labels()
    judge: str | None = None
    """The one of `judges` that rules on the answers which the rules reject or doubt."""
    judges: dict[str, Model] = {}
    judge_accepted: bool = False
    """Also give the judge the answers that the rules accept by a loose match."""
    overrides: str | None = None
    """A file of corrected readings. By default overrides.csv, if it exists."""
    batch: int | None = Field(default=None, ge=1, le=MAX_BATCH)
    """Sequences decoded at once. By default, as many as fit in memory, up to 128."""
    until: Literal["decided"] | None = None
    """`decided` asks the items in steps, and stops a cell once more of them would change nothing."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not self.models and not self.imports:
            raise ValueError("the study is empty. List `models`, or results files under `imports`")
        if self.models and not (self.items and all(map(self._probe_names, self._sets))):
            raise ValueError("`models` need `items`, such as {path: items.jsonl}, and at least one condition")
        if self.models and self.cut is not None and not 0 <= self.cut <= 100:
            raise ValueError("cut: give a value from 0 to 1, or a percentage")
        for section in ("models", "conditions", "imports", "judges"):
            _check_names(section, list(getattr(self, section)))
        self._check_sets()
        known = [*self.probes, *shipped_probe_names()]
        for condition in (*self.conditions, *(name for items in self._sets for name in items.conditions)):
            if condition not in known:
                raise ValueError(f"conditions: no probe '{condition}'. {suggest(condition, known)}")
        for name, model in self.models.items():
            self._check_model(name, model)
        if self.judge is not None and self.judge not in self.judges:
            raise ValueError(f"judge: '{self.judge}' is not under `judges`. Declare it there, like a model")
        if self.judge_accepted and not self.judge:
            raise ValueError("`judge_accepted` needs a `judge`")
        return self

    def _check_sets(self) -> None:
        names = [folder_name(items.label).lower() for items in self._sets]
        for index, items in enumerate(self._sets):
            if names[index] in names[:index]:
                raise ValueError(f"items: two sets are called '{items.label}'. Give each its own `name`")
        _check_names("conditions", [condition for condition, _, _ in self._conditions()])

    def _check_model(self, name: str, model: Model) -> None:
        if model.sibling and model.sibling not in self.models:
            raise ValueError(
                f"models.{name}.sibling: no model '{model.sibling}'. {suggest(model.sibling, self.models)}"
            )
        for condition, task in self.tasks.items():
            if not model.logprobs and (task.probe.needs_logprobs or task.probe.weigh_options):
                raise ValueError(
                    f"the condition {condition} needs log-probabilities, which the server of {name} lacks. "
                    "Remove one of the two"
                )

    def probe(self, condition: str) -> Probe:
        return self.probes.get(condition) or shipped_probe(condition)

    @property
    def tasks(self) -> dict[str, Task]:
        """By the name of the condition: the probe's, after the set's where there are several."""
        return {
            condition: Task(folder_name(items.label), items, self.probe(probe))
            for condition, items, probe in self._conditions()
        }

    @property
    def item_sets(self) -> dict[str, Items]:
        return {folder_name(items.label): items for items in self._sets}

    def set_file(self, name: str) -> str:
        """Where a run keeps a set's items."""
        return f"results/items/{name}.jsonl" if len(self._sets) > 1 else "results/items.jsonl"

    def needs(self, items: Items) -> ProbeNeeds:
        return ProbeNeeds.of({name: self.probe(name) for name in self._probe_names(items)})

    @property
    def _sets(self) -> tuple[Items, ...]:
        return (self.items,) if isinstance(self.items, Items) else self.items or ()

    def _probe_names(self, items: Items) -> tuple[str, ...]:
        return items.conditions or self.conditions

    def _conditions(self) -> list[tuple[str, Items, str]]:
        return [
            (f"{folder_name(items.label)}+{probe}" if len(self._sets) > 1 else probe, items, probe)
            for items in self._sets
            for probe in self._probe_names(items)
        ]

    def model(self, name: str) -> Model:
        """With the study's defaults filled in."""
        model = self.models[name]
        return model.model_copy(update={"batch": model.batch or self.batch})


def _check_names(section: str, names: list[str]) -> None:
    for index, name in enumerate(names):
        if not re.fullmatch(NAME, name):
            raise ValueError(
                f"{section}: '{name}' becomes a folder name, so use only letters, digits and . _ + -"
            )
        # Some file systems ignore letter case.
        if name.lower() in map(str.lower, names[:index]):
            raise ValueError(f"{section}: '{name}' is listed twice. Remove or rename one")


def validate_config(data: Any, source: str = "config") -> Config:
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        raise UserError(f"{source}: {first_problem(error)}") from None


class _Loader(yaml.SafeLoader):
    """YAML lets a repeated key replace the first, which would silently drop a model."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_config_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"There is no {path.resolve()}. Start a study with `confscreen init`.")
    try:
        data = yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{path}{line}: {error.problem}. Correct the YAML there.") from None
    except yaml.YAMLError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(data, dict):
        raise UserError(f"{path} holds no settings. Write them as `key: value` lines.")
    return data
