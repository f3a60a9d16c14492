from pathlib import Path

from confscreen.core.trials_file import read_trials, write_trials
from confscreen.ingest.replies.audit_table import write_audit
from confscreen.pipeline.job_logging import job
from confscreen.pipeline.judge_job import judge_cell

with job(snakemake):
    trials = judge_cell(read_trials(Path(snakemake.input.ruled)), snakemake)
    write_trials(trials, Path(snakemake.output.trials))
    write_audit(trials, Path(snakemake.output.audit))
