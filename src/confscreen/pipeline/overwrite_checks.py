"""Checks on a study's folder, before Snakemake writes or deletes anything in it."""

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

from confscreen.core.output_folder import still_ours
from confscreen.errors import UserError
from confscreen.report.figures.captions import CAPTIONS
from confscreen.report.file_names import BRIEF, is_our_brief

RESULTS = Path("results")
POLICIES = RESULTS / "policies"
ANALYSIS_TABLE = re.compile(r"[AE](\d+|-base)\.csv")


def check_writable(study: Path) -> None:
    for folder in (study, study / ".snakemake", study / RESULTS):
        try:
            if folder.is_dir():
                TemporaryFile(dir=folder).close()
        except OSError as error:
            raise UserError(
                f"Cannot write in {folder} ({error.strerror}). Make it writable, or run a copy of the study."
            ) from None


def check_results_are_ours(outputs: Iterable[Path]) -> None:
    """Snakemake deletes a job's outputs before it starts, and an output folder with all that is in it."""
    outputs = list(outputs)
    of_sets = [file for path in outputs if path.parent == RESULTS / "items" for file in path.parent.glob("*")]
    outputs = [path for path in outputs if path.parent == RESULTS] + of_sets
    names = {path.name for path in outputs} | {
        f"{name}.{kind}" for name in CAPTIONS for kind in ("png", "pdf")
    }
    has_run = any(
        (RESULTS / made).exists()
        for made in ("cells", "logs/prepare_items.log", "logs/prepare_items", "logs/import_results")
    )
    for path in outputs:
        # An earlier release wrote no brief, so a study that has run may hold a user's.
        if path.exists() and (not has_run or (path.name == BRIEF and not is_our_brief(path))):
            raise UserError(
                f"{path.resolve()} would be overwritten. Move it, or run the study in its own folder."
            )
        # Policies go by their models' names, so their folder lists those that we wrote.
        ours = still_ours(path).keys() if path == POLICIES else names
        for file in path.rglob("[!.]*"):
            if file.is_file() and file.name not in ours and not ANALYSIS_TABLE.fullmatch(file.name):
                raise UserError(f"{file.resolve()} would be deleted when {path} is made anew. Move it out.")
