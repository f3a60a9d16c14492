"""A collect job: one cell's model, probe, items and store, put together from the rule's params."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from confscreen.config.models import Model, Resources
from confscreen.config.probes import Probe
from confscreen.config.study import Config
from confscreen.core.items import read_items
from confscreen.errors import UserError
from confscreen.inference.collection.collect import Tally, generate_missing, shard_of
from confscreen.inference.engines import Engine, backend_for
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import STORE_FOLDER, ReplyStore
from confscreen.pipeline.job_logging import RUN_CELLS, RUN_PID
from confscreen.pipeline.step_files import DECISION, read_decision


class Asking:
    def __init__(self, snakemake: Any) -> None:
        params = snakemake.params.asking
        self.model = Model(**params["model"])
        self.card = ModelCard.read(Path(snakemake.input.card))
        self.conversation = Conversation(self.model, self.card, Probe(**params["probe"]), params["seed"])
        self.items = read_items(Path(snakemake.input.questions))
        self.store = ReplyStore(STORE_FOLDER, self.card.weights)
        self._label = f"{snakemake.wildcards.model}/{snakemake.wildcards.condition}"
        self._others = [
            Conversation(self.model, self.card, probe, params["seed"])
            for probe in (_other_ratings(snakemake) if backend_for(self.model).USES_CORES else [])
        ]
        self._start_engine = partial(
            start_engine, self.model, self.card, snakemake.threads, gpus_of(snakemake)
        )

    def generate(self, shard: int = 1, shards: int = 1) -> Tally:
        items = shard_of(self.items, shard - 1, shards)
        part = f"{shard}-of-{shards}"
        tally = generate_missing(
            self.conversation,
            items,
            self.store,
            self._start_engine,
            label=self._label,
            part=part,
            others=self._others,
        )
        check_run_is_alive()
        return tally


def _other_ratings(snakemake: Any) -> list[Probe]:
    """The other probes with a rating that this run puts to the same model, on the same items."""
    model, own = snakemake.wildcards.model, snakemake.wildcards.condition
    cells = set(os.environ.get(RUN_CELLS, "").split())
    if f"{model}/{own}" not in cells:
        return []
    tasks = Config.model_validate(snakemake.config).tasks
    if (step := int(snakemake.wildcards.get("step", 1))) > 1:
        before = read_decision(DECISION.format(set=tasks[own].set_name, step=step - 1))
        cells -= {name for name, reached in before.items() if reached.stop}
    return [
        task.probe
        for name, task in tasks.items()
        if name != own and f"{model}/{name}" in cells
        if (task.set_name, task.probe.weigh_options) == (tasks[own].set_name, tasks[own].probe.weigh_options)
    ]


def gpus_of(snakemake: Any) -> int:
    """Those that this job asked for. Its params leave them out, since they change no reply."""
    return int(snakemake.resources.get("gpu") or 0)


def start_engine(model: Model, card: ModelCard, threads: int, gpus: int = 0) -> Engine:
    model = model.model_copy(update={"resources": Resources(gpu=gpus)})
    # Hyperthreads only slow llama.cpp.
    return backend_for(model).start(model, card, min(threads, psutil.cpu_count(logical=False) or threads))


def check_run_is_alive() -> None:
    """A job that outlived its run must not write over the results of a later run with another config."""
    if not psutil.pid_exists(int(os.environ.get(RUN_PID, os.getpid()))):
        raise UserError("The run that started this job was killed. The job's replies are stored.")
