import shutil
from pathlib import Path

from confscreen.core.items import read_items
from confscreen.core.trials_file import read_trials, write_trials
from confscreen.ingest.items.groups import group_trials, item_groups, trial_ids
from confscreen.pipeline.job_logging import job

with job(snakemake):
    params, questions = snakemake.params.group, snakemake.input.questions
    items = read_items(Path(questions))
    group = item_groups(items, params["by"], questions)[params["index"]]
    trials = group_trials(read_trials(Path(snakemake.input.trials)), group, trial_ids(items, group))
    write_trials(trials, Path(snakemake.output.trials))
    shutil.copyfile(snakemake.input.account, snakemake.output.account)
    shutil.copyfile(snakemake.input.fit, snakemake.output.fit)
