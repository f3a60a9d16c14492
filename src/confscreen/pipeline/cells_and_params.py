"""A study as the Snakefile sees it: its cells, and each rule's share of the config.

A rule's params hold only what its result depends on, so a change reruns just the jobs that it touches.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from confscreen.config.items_and_imports import Items
from confscreen.config.models import Model
from confscreen.config.settings import Settings
from confscreen.config.study import Config, folder_name
from confscreen.core.json_and_csv import read_record
from confscreen.core.replies import digest
from confscreen.errors import UserError
from confscreen.grading.graders import check_grading
from confscreen.inference.engines import backend_for
from confscreen.inference.weights.fetch import source_fingerprint
from confscreen.pipeline.input_cache import (
    SetPreview,
    cells_in,
    file_state,
    grader_state,
    kept_items,
    kept_name,
    preview_set,
)
from confscreen.pipeline.step_files import CellName, step_folder
from confscreen.reading.reply_labels import ReplyLabels

DEFAULT_OVERRIDES = Path("overrides.csv")
CLUSTER_THREADS = 4
NO_EFFECT_ON_REPLIES = {"family", "billions", "sibling", "resources", "price"}


def cell_folder(cell: CellName) -> str:
    return f"results/cells/{cell[0]}/{cell[1]}"


@dataclass(frozen=True)
class _Collected:
    """The part of collect.json that tells whether it is current. An earlier release did not write it."""

    questions: str | None = None


@dataclass(frozen=True)
class GroupSource:
    """Which of a condition's items a group holds."""

    condition: str
    by: tuple[str, ...]
    index: int


class Graph:
    def __init__(self, config: Config, *, dry_run: bool = False) -> None:
        self.config = config
        for model in (*config.models.values(), *config.judges.values()):
            backend_for(model)  # refuses an unknown engine before any work
        self.graded_file = "ruled.parquet" if config.judge else "graded.parquet"
        self.tasks, self.sets = config.tasks, config.item_sets
        for items in self.sets.values():
            check_grading(items.grader)
        ReplyLabels(**config.labels.model_dump())  # refuses a bad label before any work
        self.asked = [(model, condition) for model in config.models for condition in self.tasks]
        self._previews = {name: self._preview(name, dry_run) for name in self.sets}
        self.groups = self._groups()
        # The cells that are screened, each with the asked cell that holds its replies.
        self.screened = {
            (model, folder): (model, condition)
            for model, condition in self.asked
            for folder in [f for f, group in self.groups.items() if group.condition == condition]
            or [condition]
        }
        self.imported = self._imported_cells()
        self.folders = [
            cell_folder(cell) for cells in (self.screened, *self.imported.values()) for cell in cells
        ]
        self.overrides_file = config.overrides or (DEFAULT_OVERRIDES if DEFAULT_OVERRIDES.exists() else None)
        self._overrides = self._load_overrides()

    def settings(self, *keys: str) -> dict[str, Any]:
        """The named analysis settings, or all of them."""
        return self.config.model_dump(mode="json", include=set(keys or Settings.model_fields))

    def sheets(self) -> list[list[int]]:
        """The state of each sheet of people's labels."""
        return list(map(file_state, self.config.reviewed))

    def items_file(self, condition: str) -> str:
        return self.config.set_file(self.tasks[condition].set_name)

    def questions_file(self, condition: str, step: int | None = None) -> str:
        name = self.tasks[condition].set_name
        return f"results/questions/{name}/{(self._kept(name, step)[1] or 'unknown')[:16]}.jsonl"

    def step_of(self, name: str, digest: str) -> int | None:
        """The early step whose file of questions has this name."""
        early = enumerate(self._previews[name].early_steps, 1)
        return next((step for step, questions in early if questions.startswith(digest)), None)

    def cells_of(self, name: str) -> list[CellName]:
        """Those that are asked a set of items."""
        return [cell for cell in self.asked if self.tasks[cell[1]].set_name == name]

    def source(self, name: str | None) -> Items:
        """A set of items. A study's only one goes without a name."""
        return self.sets[name or next(iter(self.sets))]

    def items(self, name: str | None, step: int | None = None) -> dict[str, Any]:
        name = name or next(iter(self.sets))
        return {
            "source": self.sets[name].model_dump(exclude={"name", "by", "conditions"}),
            "seed": self.config.seed,
            "needs": vars(self.config.needs(self.sets[name])),
            "kept": list(self._kept(name, step)),
        }

    def items_state(self, name: str | None) -> list[int]:
        path = self.source(name).path
        return file_state(path) if path else []

    def weights(self, model: Model) -> dict[str, Any]:
        keys = {"path", "hub", "file", "quantize", "revision", "url", "model", "logprobs", "engine"}
        return {"model": model.model_dump(include=keys), "files": source_fingerprint(model)}

    def asking(self, name: str, condition: str) -> dict[str, Any]:
        return {
            "model": self.config.model(name).model_dump(mode="json", exclude=NO_EFFECT_ON_REPLIES),
            "probe": self.tasks[condition].probe.model_dump(mode="json"),
            "seed": self.config.seed,
        }

    def reading(self, name: str, condition: str, step: int | None = None) -> dict[str, Any]:
        items, overrides = self.tasks[condition].items, self._overrides.get((name, condition), [])
        later = self._asked_later(self.tasks[condition].set_name, step) if overrides and step else ()
        return {
            "about": self.config.models[name].model_dump(include={"family", "billions", "sibling"}),
            "benchmark": items.benchmark,
            "group": {"items": items.label} if len(self.sets) > 1 else {},
            "grading": items.grader,
            "grader_file": grader_state(items.grader),
            "labels": self.config.labels.model_dump(),
            "overrides": [override for override in overrides if override["item_id"] not in later],
        }

    def setups(self) -> dict[str, dict[str, Any]]:
        """By cell folder, what a policy needs beside the cell's results in order to ask as the study did."""
        return {
            cell_folder(cell): {
                "model": self.asking(name, condition)["model"],
                "items": self.items_file(condition),
                "source": self.tasks[condition].items.model_dump(mode="json"),
                "labels": self.config.labels.model_dump(),
            }
            for cell, (name, condition) in self.screened.items()
        }

    def prices(self) -> dict[str, dict[str, float]]:
        return {name: model.price.model_dump() for name, model in self.config.models.items() if model.price}

    def overrides_of(self, name: str, condition: str) -> str | Path | None:
        """The file of corrections, if it has any for this cell."""
        return self.overrides_file if (name, condition) in self._overrides else None

    def judging(self) -> dict[str, Any]:
        assert self.config.judge
        judge = self.config.judges[self.config.judge]
        # Another quantisation or revision of the judge is still the same model.
        repository = judge.hub or judge.model or judge.path or ""
        twins = [name for name, m in self.config.models.items() if (m.hub or m.model or m.path) == repository]
        names = {self.config.judge, repository, repository.rpartition("/")[2], *twins}
        return {
            "name": self.config.judge,
            "model": judge.model_dump(mode="json", exclude=NO_EFFECT_ON_REPLIES)
            | {"batch": judge.batch or self.config.batch},
            "accepted_too": self.config.judge_accepted,
            "own_names": sorted(name.casefold() for name in names),
        }

    def shard_files(self, name: str, condition: str, step: int | None = None) -> list[str]:
        shards, cell = self.config.models[name].shards, (name, condition)
        folder = step_folder(cell, step) if step else cell_folder(cell)
        return [f"{folder}/shards/{n}-of-{shards}.json" for n in range(1, shards + 1) if shards > 1]

    def threads(self, model: Model, local_cores: int | None) -> int:
        """A local model takes every core, since two at once slow each other badly. `None` means a cluster."""
        wanted = local_cores or CLUSTER_THREADS if backend_for(model).USES_CORES else 1
        return model.resources.threads or wanted

    def unfinished(self) -> list[CellName]:
        """The cells that have inference left to do, as far as their files show."""

        def is_collected(name: str, condition: str) -> bool:
            shards = [] if self.config.until else self.shard_files(name, condition)
            inputs = [Path(f"results/models/{name}.json"), *map(Path, shards)]
            preview = self._previews[self.tasks[condition].set_name]
            output = Path(cell_folder((name, condition)), "collect.json")
            return (
                output.exists()
                and all(i.exists() and i.stat().st_mtime <= output.stat().st_mtime for i in inputs)
                and read_record(_Collected, output).questions in (preview.questions, *preview.early_steps)
            )

        return [cell for cell in self.asked if not is_collected(*cell)]

    def _kept(self, name: str, step: int | None) -> tuple[str, str | None]:
        """The name and the hash of a set's items, or of those asked by the end of a step."""
        preview = self._previews[name]
        if step and step <= len(preview.early_steps):
            return kept_name(name, step), preview.early_steps[step - 1]
        return name, preview.questions

    def _asked_later(self, name: str, step: int) -> set[str]:
        """The ids of the trials that a step lacks."""
        whole, own = (
            {part.id for item in kept_items(kept, questions) for part in item.parts} if questions else set()
            for kept, questions in (self._kept(name, None), self._kept(name, step))
        )
        return whole - own

    def _preview(self, name: str, dry_run: bool) -> SetPreview:
        items = self.sets[name]
        if not self.asked:
            return SetPreview()
        needs, in_steps = self.config.needs(items), bool(self.config.until)
        return preview_set(name, items, self.config.seed, needs, in_steps=in_steps, offline=dry_run)

    def _groups(self) -> dict[str, GroupSource]:
        """By folder name."""
        groups, taken = {}, set(map(str.lower, self.tasks))
        for condition, task in self.tasks.items():
            for index, name in enumerate(self._previews[task.set_name].groups):
                folder = folder_name(f"{condition}+{name}")
                if folder.lower() in taken:
                    folder = f"{folder}+{digest([condition, name])[:8]}"
                taken.add(folder.lower())
                groups[folder] = GroupSource(condition, task.items.by, index)
        return groups

    def _imported_cells(self) -> dict[str, list[CellName]]:
        """The folder names of each file's cells, in the file's order."""
        taken = {(model.lower(), condition.lower()) for model, condition in (*self.asked, *self.screened)}
        named = set(self.asked)
        folders: dict[str, list[CellName]] = {}
        for name in self.config.imports:
            for model, condition in cells_in(name, self.config.imports[name]):
                if (model, condition) in named:
                    raise UserError(
                        f"imports.{name} holds {model}/{condition}, which the study already has. Rename one."
                    )
                named.add((model, condition))
                folder = folder_name(model), folder_name(condition)
                while (folder[0].lower(), folder[1].lower()) in taken:
                    folder = folder[0], f"{folder[1]}+"
                taken.add((folder[0].lower(), folder[1].lower()))
                folders.setdefault(name, []).append(folder)
        return folders

    def _load_overrides(self) -> dict[CellName, list[dict[str, Any]]]:
        if not self.overrides_file:
            return {}
        from confscreen.ingest.replies.overrides import load_overrides

        found = load_overrides(Path(self.overrides_file), self.asked)
        return {cell: [asdict(override) for override in overrides] for cell, overrides in found.items()}
