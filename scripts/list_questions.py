from dataclasses import replace
from pathlib import Path

from confscreen.core.items import write_items
from confscreen.pipeline.input_cache import kept_items
from confscreen.pipeline.job_logging import job

with job(snakemake):
    items = kept_items(*snakemake.params.questions["kept"])
    write_items((replace(item, aliases=()) for item in items), Path(snakemake.output[0]))
