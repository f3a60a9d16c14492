from pathlib import Path

from confscreen.config.items_and_imports import Import
from confscreen.core.trials_file import write_trials
from confscreen.ingest.results.loading import import_named
from confscreen.pipeline.job_logging import job

with job(snakemake):
    cells = import_named(snakemake.params.label, Import(**snakemake.params.source))
    for trials, path in zip(cells, snakemake.output, strict=True):
        write_trials(trials, Path(path))
