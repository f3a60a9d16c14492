from pathlib import Path

from confscreen.config.models import Model
from confscreen.inference.engines import backend_for
from confscreen.pipeline.job_logging import job

with job(snakemake):
    model = Model(**snakemake.params.weights["model"])
    backend_for(model).card(model, fetch=True).write(Path(snakemake.output[0]))
