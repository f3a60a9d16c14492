from pathlib import Path

from confscreen.core.json_and_csv import read_record, write_record
from confscreen.inference.collection.collect import Tally, export
from confscreen.pipeline.collect_job import Asking
from confscreen.pipeline.job_logging import job

with job(snakemake):
    cell = Asking(snakemake)
    tallies = [cell.generate(), *(read_record(Tally, Path(shard)) for shard in snakemake.input.shards)]
    account = export(cell.conversation, cell.items, cell.store, tallies, Path(snakemake.output.replies))
    write_record(account, Path(snakemake.output.account))
