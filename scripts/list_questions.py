from dataclasses import replace
from pathlib import Path

from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.core.items import questions_hash, write_items
from confscreen.errors import UserError
from confscreen.ingest.items.loading import study_items
from confscreen.pipeline.job_logging import job

with job(snakemake):
    params = snakemake.params.questions
    items = study_items(Items(**params["source"]), params["seed"], ProbeNeeds(**params["needs"]))
    if not questions_hash(items).startswith(snakemake.wildcards.digest):
        raise UserError("The items changed after the run began. Run it again.")
    write_items((replace(item, aliases=()) for item in items), Path(snakemake.output[0]))
