from pathlib import Path

from confscreen.inference.card import local_card, server_card
from confscreen.inference.weights import fetch_gguf
from confscreen.pipeline.job import job
from confscreen.study.models import Model

with job(snakemake):
    model = Model(**snakemake.params.weights["model"])
    card = server_card(model) if model.url else local_card(model, fetch_gguf(model))
    card.write(Path(snakemake.output[0]))
