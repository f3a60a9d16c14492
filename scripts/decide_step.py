from pathlib import Path

from confscreen.analysis.look_record import STUDY_RECORD, LookRecord
from confscreen.analysis.stopping.plan import Plan
from confscreen.analysis.stopping.rule import decide
from confscreen.config.settings import Settings
from confscreen.core.items import read_items
from confscreen.core.json_and_csv import write_record
from confscreen.core.trials_file import read_trials
from confscreen.pipeline.job_logging import job
from confscreen.pipeline.step_files import read_decision

with job(snakemake):
    settings = Settings(**snakemake.params.settings)
    plan = Plan.of(read_items(Path(snakemake.input.questions)), snakemake.params.by, settings.seed)
    graded = map(read_trials, map(Path, snakemake.input.trials))
    cells = {f"{trials.cell.model}/{trials.cell.condition}": trials for trials in graded}
    before = read_decision(snakemake.input.before[0]) if snakemake.input.before else {}
    record = LookRecord(STUDY_RECORD, read_only=True)
    steps = decide(plan, int(snakemake.wildcards.step), cells, before, settings, record)
    write_record(steps, Path(snakemake.output[0]))
