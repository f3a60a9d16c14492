"""A study as the Snakefile sees it: its cells, and each rule's share of the config.

A rule's params hold only what its result depends on, so a change reruns just the jobs that it touches.
"""

import hashlib
import json
import re
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from confscreen.errors import UserError
from confscreen.inference.weights import source_fingerprint
from confscreen.study.bundle import PACKAGE
from confscreen.study.config import Config
from confscreen.study.files import fingerprint, write_text
from confscreen.study.settings import Settings

CellName = tuple[str, str]
STATE_FOLDER = Path(".snakemake/confscreen")
DEFAULT_OVERRIDES = Path("overrides.csv")
CLUSTER_THREADS = 4


@cache
def code_hash(*subpackages: str) -> str:
    """Snakemake does not notice edits to imported modules, but it does notice this in a rule's params."""
    digest = hashlib.sha256()
    for subpackage in subpackages:
        for path in sorted((PACKAGE / subpackage).rglob("*")):
            if path.suffix in (".py", ".html", ".css", ".js"):
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def cell_folder(cell: CellName) -> str:
    return f"results/cells/{cell[0]}/{cell[1]}"


class Graph:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.asked = [(model, condition) for model in config.models for condition in config.conditions]
        self.imported = self._imported_cells()
        self.folders = [
            cell_folder(cell) for cells in (self.asked, *self.imported.values()) for cell in cells
        ]
        self._overrides = self._load_overrides()

    def settings(self, *keys: str) -> dict[str, Any]:
        """The named analysis settings, or all of them."""
        return self.config.model_dump(mode="json", include=set(keys or Settings.model_fields))

    def items(self) -> dict[str, Any]:
        items = self.config.items
        source = items and items.model_dump(exclude={"grading", "name"})
        return {
            "source": source,
            "seed": self.config.seed,
            "file": items and items.path and file_state(items.path),
        }

    def weights(self, name: str) -> dict[str, Any]:
        model = self.config.models[name]
        keys = {"path", "hub", "file", "quantize", "revision", "url", "model", "logprobs"}
        return {"model": model.model_dump(include=keys), "files": source_fingerprint(model)}

    def asking(self, name: str, condition: str) -> dict[str, Any]:
        model = self.config.model(name).model_dump(
            mode="json", exclude={"family", "billions", "sibling", "resources"}
        )
        return {
            "model": model,
            "probe": self.config.probe(condition).model_dump(mode="json"),
            "seed": self.config.seed,
        }

    def reading(self, name: str, condition: str) -> dict[str, Any]:
        assert self.config.items
        return {
            "about": self.config.models[name].model_dump(include={"family", "billions", "sibling"}),
            "benchmark": self.config.items.benchmark,
            "grading": self.config.items.grading,
            "overrides": self._overrides.get((name, condition), []),
        }

    def shard_files(self, name: str, condition: str) -> list[str]:
        shards = self.config.models[name].shards
        return [
            f"{cell_folder((name, condition))}/shards/{n}-of-{shards}.json"
            for n in range(1, shards + 1)
            if shards > 1
        ]

    def threads(self, name: str, local_cores: int | None) -> int:
        """A local model takes every core, since two at once slow each other badly. `None` means a cluster."""
        model = self.config.models[name]
        return model.resources.threads or (1 if model.url else local_cores or CLUSTER_THREADS)

    def unfinished(self) -> list[CellName]:
        """The cells that have inference left to do, as far as their files show."""

        def is_collected(name: str, condition: str) -> bool:
            inputs = [
                Path("results/items.jsonl"),
                Path(f"results/models/{name}.json"),
                *map(Path, self.shard_files(name, condition)),
            ]
            output = Path(cell_folder((name, condition)), "collect.json")
            return output.exists() and all(
                i.exists() and i.stat().st_mtime <= output.stat().st_mtime for i in inputs
            )

        return [cell for cell in self.asked if not is_collected(*cell)]

    def _imported_cells(self) -> dict[str, list[CellName]]:
        """The folder names of each file's cells, in the file's order."""
        taken = {(model.lower(), condition.lower()) for model, condition in self.asked}
        named = set(self.asked)
        folders: dict[str, list[CellName]] = {}
        for name in self.config.imports:
            for model, condition in self._cells_in(name):
                if (model, condition) in named:
                    raise UserError(
                        f"imports.{name} holds {model}/{condition}, which the study already has. Rename one."
                    )
                named.add((model, condition))
                folder = _folder_name(model), _folder_name(condition)
                while (folder[0].lower(), folder[1].lower()) in taken:
                    folder = folder[0], f"{folder[1]}+"
                taken.add((folder[0].lower(), folder[1].lower()))
                folders.setdefault(name, []).append(folder)
        return folders

    def _cells_in(self, name: str) -> list[list[str]]:
        """Only the file knows its cells. The list is kept, so that an idle run need not read it."""
        source = self.config.imports[name]
        state = [
            source.model_dump(mode="json"),
            file_state(source.path),
            code_hash("study", "reading", "analysis"),
        ]
        kept = STATE_FOLDER / f"import-{name}.json"
        if not kept.is_file() or json.loads(kept.read_bytes())["state"] != state:
            from confscreen.analysis.imports import import_named

            cells = [[trials.cell.model, trials.cell.condition] for trials in import_named(name, source)]
            write_text(kept, json.dumps({"state": state, "cells": cells}))
        return list(json.loads(kept.read_bytes())["cells"])

    def _load_overrides(self) -> dict[CellName, list[dict[str, Any]]]:
        if not (self.config.overrides or DEFAULT_OVERRIDES.exists()):
            return {}
        from confscreen.study.overrides import load_overrides

        found = load_overrides(Path(self.config.overrides or DEFAULT_OVERRIDES), self.asked)
        return {cell: [asdict(override) for override in overrides] for cell, overrides in found.items()}


def file_state(path: str) -> list[int]:
    if not Path(path).is_file():
        raise UserError(f"There is no file {path} in {Path.cwd()}. Correct the `path` in the config.")
    return fingerprint(Path(path))


def _folder_name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9._+-]+", "-", label).strip("._+-")[:80] or "unnamed"
