from pathlib import Path

from confscreen.analysis.cell_statistics import screen_cell
from confscreen.analysis.doubtful_grades import regrade_cell
from confscreen.config.settings import Settings
from confscreen.core.json_and_csv import read_record, write_record
from confscreen.core.trials_file import read_trials
from confscreen.pipeline.job_logging import job
from confscreen.stats.metrics.auroc import Auroc

with job(snakemake):
    trials = read_trials(Path(snakemake.input.trials))
    aurocs = read_record(dict[str, Auroc], Path(snakemake.input.auroc2))
    settings = Settings(**snakemake.params.settings)
    write_record(screen_cell(trials, aurocs, settings), Path(snakemake.output.screen))
    write_record(regrade_cell(trials, settings), Path(snakemake.output.regrading))
