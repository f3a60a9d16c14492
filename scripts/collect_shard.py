from pathlib import Path

from confscreen.pipeline.asking import Asking
from confscreen.pipeline.job import job
from confscreen.study.records import write_record

with job(snakemake):
    tally = Asking(snakemake).generate(int(snakemake.wildcards.shard), int(snakemake.wildcards.shards))
    write_record(tally, Path(snakemake.output[0]))
