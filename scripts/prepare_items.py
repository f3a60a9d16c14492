from pathlib import Path

from confscreen.pipeline.job import job
from confscreen.study.config import Items
from confscreen.study.items import write_items

with job(snakemake):
    params = snakemake.params.questions
    write_items(Items(**params["source"]).load(params["seed"]), Path(snakemake.output[0]))
