from pathlib import Path

from confscreen.core.json_and_csv import write_record
from confscreen.pipeline.collect_job import Asking
from confscreen.pipeline.job_logging import job

with job(snakemake):
    tally = Asking(snakemake).generate(int(snakemake.wildcards.shard), int(snakemake.wildcards.shards))
    write_record(tally, Path(snakemake.output[0]))
