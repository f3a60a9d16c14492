from pathlib import Path

from confscreen.analysis.cell_statistics import split_cell
from confscreen.config.settings import Settings
from confscreen.core.json_and_csv import write_record
from confscreen.core.trials_file import read_trials
from confscreen.pipeline.job_logging import job

with job(snakemake):
    trials = read_trials(Path(snakemake.input.trials))
    write_record(split_cell(trials, Settings(**snakemake.params.settings)), Path(snakemake.output[0]))
