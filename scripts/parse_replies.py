from pathlib import Path

from confscreen.core.cells import Cell
from confscreen.core.items import read_items
from confscreen.core.json_and_csv import read_record
from confscreen.core.replies import read_replies
from confscreen.core.trials_file import write_trials
from confscreen.inference.collection.account import Account
from confscreen.ingest.replies.audit_table import write_audit
from confscreen.ingest.replies.overrides import Override
from confscreen.ingest.replies.to_trials import Asked, read_cell
from confscreen.pipeline.job_logging import job
from confscreen.reading.reply_labels import ReplyLabels

with job(snakemake):
    params = snakemake.params.reading
    account = read_record(Account, Path(snakemake.input.account))
    cell = Cell(
        model=snakemake.wildcards.model,
        condition=snakemake.wildcards.condition,
        signals=(),
        benchmark=params["benchmark"],
        group=params["group"],
        role=account.role,
        **params["about"] | {"billions": params["about"]["billions"] or account.billions},
    )
    trials = read_cell(
        cell,
        Asked(account.probe, account.contents, params["grading"], ReplyLabels(**params["labels"])),
        read_items(Path(snakemake.input.questions)),
        read_replies(Path(snakemake.input.replies)),
        [Override(**override) for override in params["overrides"]],
    )
    write_trials(trials, Path(snakemake.output.trials))
    for audit in snakemake.output.audit:  # with a judge, its rule writes the audit
        write_audit(trials, Path(audit))
