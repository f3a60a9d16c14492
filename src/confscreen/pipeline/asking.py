"""A collect job: one cell's model, probe, items and store, put together from the rule's params."""

import os
from pathlib import Path
from typing import Any

import psutil

from confscreen.errors import UserError
from confscreen.inference.card import ModelCard, local_card
from confscreen.inference.collect import Tally, generate_missing, shard_of
from confscreen.inference.conversation import Conversation
from confscreen.inference.replies import Engine
from confscreen.inference.store import STORE_FOLDER, ReplyStore
from confscreen.inference.weights import fetch_gguf
from confscreen.pipeline.job import RUN_PID
from confscreen.study.items import read_items
from confscreen.study.models import Model
from confscreen.study.probes import Probe


class Asking:
    def __init__(self, snakemake: Any) -> None:
        params = snakemake.params.asking
        self.model = Model(**params["model"])
        self.card = ModelCard.read(Path(snakemake.input.card))
        self.conversation = Conversation(self.model, self.card, Probe(**params["probe"]), params["seed"])
        self.items = read_items(Path(snakemake.input.questions))
        self.store = ReplyStore(STORE_FOLDER, self.card.weights)
        self._label = f"{snakemake.wildcards.model}/{snakemake.wildcards.condition}"
        # Hyperthreads only slow llama.cpp.
        self._threads = min(snakemake.threads, psutil.cpu_count(logical=False) or snakemake.threads)

    def generate(self, shard: int = 1, shards: int = 1) -> Tally:
        items = shard_of(self.items, shard - 1, shards)
        part = f"{shard}-of-{shards}"
        tally = generate_missing(
            self.conversation, items, self.store, self._start_engine, label=self._label, part=part
        )
        # A job that outlived its run must not write over the results of a later run with another config.
        if not psutil.pid_exists(int(os.environ.get(RUN_PID, os.getpid()))):
            raise UserError("The run that started this job was killed. The job's replies are stored.")
        return tally

    def _start_engine(self) -> Engine:
        if self.model.url:
            from confscreen.inference.server_engine import ServerEngine

            return ServerEngine(self.model)
        from confscreen.inference.llama_engine import LlamaEngine

        # The cache may have been cleared, or the file replaced, since the card was made.
        path = fetch_gguf(self.model)
        if local_card(self.model, path).weights != self.card.weights:
            raise UserError(f"{path} changed after it was hashed. Delete results/models, and run again.")
        return LlamaEngine(
            path, threads=self._threads, batch=self.model.batch, gpu_layers=self.model.gpu_layers
        )
