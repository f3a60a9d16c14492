import shutil
from pathlib import Path

from confscreen.core.items import read_items
from confscreen.core.trials_file import read_trials, write_trials
from confscreen.ingest.items.groups import group_trials, item_groups
from confscreen.pipeline.job_logging import job

with job(snakemake):
    params, questions = snakemake.params.group, snakemake.input.questions
    group = item_groups(read_items(Path(questions)), params["by"], questions)[params["index"]]
    trials = group_trials(read_trials(Path(snakemake.input.trials)), group)
    write_trials(trials, Path(snakemake.output.trials))
    shutil.copyfile(snakemake.input.account, snakemake.output.account)
    shutil.copyfile(snakemake.input.fit, snakemake.output.fit)
