"""What the Snakefile must know of users' files before any rule has read them.

Each answer is kept until the file, its options or the code changes, so that an idle run reads no file.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from confscreen.config.bundled_files import ROOT
from confscreen.config.items_and_imports import Import, Items
from confscreen.config.probes import ProbeNeeds
from confscreen.core.code_hash import PACKAGE, code_hash
from confscreen.core.files import fingerprint, write_text
from confscreen.core.items import Item, questions_hash, read_items, write_items
from confscreen.errors import NotDownloadedError, UserError
from confscreen.grading.graders import grader_file
from confscreen.ingest.results.harnesses.companion_files import companion_files

STATE_FOLDER = Path(".snakemake/confscreen")
# Without its hidden folder, Snakemake takes all results for current. This file is then newer than they are.
FIRST_RUN = STATE_FOLDER / "first-run"


def script_hash(name: str) -> str:
    """Snakemake does not notice edits to imported modules, but it does notice this in a rule's params."""
    return code_hash(ROOT / "scripts" / f"{name}.py")


def items_format() -> str:
    """A hash of the code that writes and reads the files of items between rules."""
    return code_hash(PACKAGE / "core" / "items.py")


def items_reader() -> str:
    """A hash of the code that reads a user's items and groups them."""
    return "".join(code_hash(PACKAGE / "ingest" / "items" / name) for name in ("steps.py", "groups.py"))


def file_state(path: str) -> list[int]:
    if not Path(path).is_file():
        raise UserError(f"There is no file {path} in {Path.cwd()}. Correct the `path` in the config.")
    return fingerprint(Path(path))


def grader_state(grading: str | None) -> list[int]:
    """Empty for a grader of our own, which the code's hash covers."""
    file = grader_file(grading) if grading else None
    return fingerprint(file) if file else []


def import_state(source: Import) -> list[list[int]]:
    companions = map(fingerprint, companion_files(Path(source.path)))
    return [file_state(source.path), grader_state(source.grading), *companions]


@dataclass(frozen=True)
class SetPreview:
    questions: str | None = None  # a hash of them
    groups: Sequence[str] = ()  # the name of each group of `by`
    early_steps: Sequence[str] = ()  # with `until`, a hash of the questions of each step but the last


def kept_items(name: str, questions: str) -> list[Item]:
    """As `preview_set` left them for the rules, so that the user's file is read once."""
    items = read_items(_items_file(name))
    if questions_hash(items) != questions:
        raise UserError("The items changed after the run began. Run it again.")
    return items


def kept_name(name: str, step: int) -> str:
    """Under which a set's items of an early step are kept."""
    return f"{name}@{step}"


def _items_file(name: str) -> Path:
    return STATE_FOLDER / f"items-{name}.jsonl"


def preview_set(
    name: str, source: Items, seed: int, needs: ProbeNeeds, *, in_steps: bool, offline: bool
) -> SetPreview:
    """Reading the items also refuses what the probes cannot ask."""

    def read() -> list[Any]:
        from confscreen.ingest.items.groups import group_name, item_groups
        from confscreen.ingest.items.loading import study_items
        from confscreen.ingest.items.steps import early_steps

        items = study_items(source, seed, needs, offline=offline)
        early = early_steps(items, source, seed, needs) if in_steps else []
        groups = item_groups(items, source.by, source.benchmark) if source.by else []
        write_items(items, _items_file(name))
        for step, own in enumerate(early, 1):
            write_items(own, _items_file(kept_name(name, step)))
        return [questions_hash(items), list(map(group_name, groups)), list(map(questions_hash, early))]

    state = [source.model_dump(mode="json"), seed, vars(needs), source.path and file_state(source.path)]
    if not _items_file(name).is_file():
        (STATE_FOLDER / f"items-{name}.json").unlink(missing_ok=True)
    try:
        return SetPreview(*_kept(f"items-{name}", [*state, in_steps, items_reader()], read))
    except NotDownloadedError:
        return SetPreview()  # all is still to do, which a dry run can say without a download


def cells_in(name: str, source: Import) -> list[list[str]]:
    """The model and condition of each of an imported file's cells."""

    def read() -> list[list[str]]:
        from confscreen.ingest.results.loading import import_named

        return [[trials.cell.model, trials.cell.condition] for trials in import_named(name, source)]

    state = [source.model_dump(mode="json"), import_state(source), script_hash("import_results")]
    return list(_kept(f"import-{name}", state, read))


def _kept(name: str, state: list[Any], read: Callable[[], Any]) -> Any:
    path = STATE_FOLDER / f"{name}.json"
    kept = json.loads(path.read_bytes()) if path.is_file() else {}
    if kept.get("state") != state:
        kept = {"state": state, "value": read()}
        write_text(path, json.dumps(kept))
    return kept["value"]
