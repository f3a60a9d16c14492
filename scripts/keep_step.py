import shutil
from pathlib import Path

from confscreen.core.json_and_csv import read_record, write_record
from confscreen.core.trials_file import read_trials, write_trials
from confscreen.inference.collection.account import Account, over_steps
from confscreen.pipeline.job_logging import job
from confscreen.pipeline.step_files import read_decision

with job(snakemake):
    step = read_decision(snakemake.input.decision)[
        f"{snakemake.wildcards.model}/{snakemake.wildcards.condition}"
    ]
    write_trials(read_trials(Path(snakemake.input.trials)).at(step), Path(snakemake.output.trials))
    accounts = [read_record(Account, Path(path)) for path in snakemake.input.accounts]
    write_record(over_steps(accounts), Path(snakemake.output.account))
    shutil.copyfile(snakemake.input.replies, snakemake.output.replies)
    shutil.copyfile(snakemake.input.audit, snakemake.output.audit)
