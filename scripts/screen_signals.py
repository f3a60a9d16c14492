from pathlib import Path

from confscreen.analysis.signals import screen_cell
from confscreen.pipeline.job import job
from confscreen.stats.auroc import Auroc
from confscreen.study.records import read_record, write_record
from confscreen.study.settings import Settings
from confscreen.study.trials import read_trials

with job(snakemake):
    trials = read_trials(Path(snakemake.input.trials))
    aurocs = read_record(dict[str, Auroc], Path(snakemake.input.auroc2))
    write_record(
        screen_cell(trials, aurocs, Settings(**snakemake.params.settings)), Path(snakemake.output[0])
    )
