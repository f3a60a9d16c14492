from pathlib import Path

from confscreen.analysis.imports import import_named
from confscreen.pipeline.job import job
from confscreen.study.config import Import
from confscreen.study.trials import write_trials

with job(snakemake):
    cells = import_named(snakemake.params.label, Import(**snakemake.params.source))
    for trials, path in zip(cells, snakemake.output, strict=True):
        write_trials(trials, Path(path))
