import re
from pathlib import Path

from confscreen.config.study import NAME
from confscreen.ingest.results.harnesses.companion_files import companion_files

CELL = cell_folder(("{model}", "{condition}"))
CELL_RESULTS = [
    "trials.parquet",
    "fit.json",
    "screen.json",
    "regrading.json",
    "stability.json",
    "stage_b.json",
]


wildcard_constraints:
    model=NAME,
    judge=NAME,
    condition=NAME,
    shard=r"\d+",
    shards=r"\d+",


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


# A group of items takes its trials from the whole cell, once that is judged and fitted.
WHOLE_CONDITIONS = one_of([*study.tasks, *(cell[1] for cells in study.imported.values() for cell in cells)])


def results_in(folders):
    accounts = [f"{folder}/collect.json" for folder in map(cell_folder, study.screened) if folder in folders]
    return [f"{folder}/{name}" for folder in folders for name in CELL_RESULTS] + accounts


def users_files(*paths):
    """Their changes are seen in params, which also notice a file that was replaced by an older one."""
    return lambda wildcards: [ancient(str(path)) for path in paths if path]


def whole_cell(name):
    """A file of the asked cell that a group comes from."""
    return lambda w: f"{cell_folder(study.screened[w.model, w.condition])}/{name}"


def finished_folders(wildcards):
    asked = study.unfinished()
    unfinished = {cell_folder(cell) for cell in study.screened if study.screened[cell] in asked}
    return [folder for folder in study.folders if folder not in unfinished]


def the_model(wildcards):
    return study.config.models[wildcards.model]


def the_judge(wildcards):
    return study.config.judges[study.config.judge]


def inference_threads(model_of):
    def value(wildcards):
        on_cluster = workflow.remote_exec or workflow.non_local_exec
        return study.threads(model_of(wildcards), None if on_cluster else workflow.cores)

    return value


def requested(model_of, key, exports_only_if_sharded=False):
    """A cluster request of the job's model. A job that only exports the shards' replies needs no GPU."""

    def value(wildcards):
        model = model_of(wildcards)
        if exports_only_if_sharded and model.shards > 1:
            return None
        return getattr(model.resources, key) or None

    return value
