from pathlib import Path

from confscreen.analysis.signals import gate_cell
from confscreen.pipeline.job import job
from confscreen.stats.screen import ScreenResult
from confscreen.study.records import read_record, write_record
from confscreen.study.settings import Settings
from confscreen.study.trials import read_trials

with job(snakemake):
    trials = read_trials(Path(snakemake.input.trials))
    screens = read_record(dict[str, ScreenResult], Path(snakemake.input.screen))
    write_record(gate_cell(trials, screens, Settings(**snakemake.params.settings)), Path(snakemake.output[0]))
