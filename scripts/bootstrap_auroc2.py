from pathlib import Path

from confscreen.analysis.signals import bootstrap_cell
from confscreen.pipeline.job import job
from confscreen.study.records import write_record
from confscreen.study.settings import Settings
from confscreen.study.trials import read_trials

with job(snakemake):
    trials = read_trials(Path(snakemake.input.trials))
    write_record(bootstrap_cell(trials, Settings(**snakemake.params.settings)), Path(snakemake.output[0]))
