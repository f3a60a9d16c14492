from pathlib import Path

from confscreen.analysis.fitted_signals import fit_cell
from confscreen.analysis.look_record import STUDY_RECORD, LookRecord
from confscreen.core.json_and_csv import write_record
from confscreen.core.trials_file import read_trials, write_trials
from confscreen.pipeline.job_logging import job

with job(snakemake):
    seed = snakemake.params.settings["seed"]
    graded = read_trials(Path(snakemake.input.graded))
    trials, fit = fit_cell(graded, seed, LookRecord(STUDY_RECORD).fitted_on(seed, graded.n_planned))
    write_trials(trials, Path(snakemake.output.trials))
    write_record(fit, Path(snakemake.output.fit))
