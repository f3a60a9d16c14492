from pathlib import Path

from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.core.items import write_items
from confscreen.ingest.items.loading import study_items
from confscreen.pipeline.job_logging import job

with job(snakemake):
    params = snakemake.params.questions
    items = study_items(Items(**params["source"]), params["seed"], ProbeNeeds(**params["needs"]))
    write_items(items, Path(snakemake.output[0]))
