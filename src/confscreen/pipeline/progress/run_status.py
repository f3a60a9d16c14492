"""Following a run's steps from a thread of its own, to keep the status line current."""

import logging
import os
import threading
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from confscreen.core.items import read_items
from confscreen.core.status_line import StatusLine, time_left
from confscreen.errors import UserError
from confscreen.inference.collection.progress import NOTES_FOLDER, TICK, read_notes
from confscreen.inference.model_card import ModelCard
from confscreen.pipeline.job_logging import step_name
from confscreen.pipeline.progress.time_left import ASKING_RULES, Demand, Outlook, Step, outlook

if TYPE_CHECKING:
    from confscreen.pipeline.cells_and_params import Graph


class Watch:
    def __init__(self, graph: "Graph", jobs: Iterable[Any], cores: int, line: StatusLine) -> None:
        self._graph, self._cores, self._line = graph, cores, line
        steps = (Step(job.rule.name, dict(job.wildcards_dict or {})) for job in jobs)
        self.steps = {step_name(step.rule, step.wildcards): step for step in steps}
        self.notice: str | None = None  # set by a signal handler, which must not print
        self._demands: dict[str, Demand] = {}
        self._planned_when_ready: dict[str, bool] = {}
        self._announced: set[str] = set()
        self._notes = TemporaryDirectory(prefix="confscreen-", ignore_cleanup_errors=True)
        os.environ |= {NOTES_FOLDER: self._notes.name, "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        logging.getLogger("confscreen").setLevel(
            logging.ERROR
        )  # the jobs warn of what they meet in the store
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def start(self, rule: str, wildcards: Mapping[str, str]) -> Step:
        step = self.steps.get(step_name(rule, wildcards)) or Step(rule, wildcards)
        step.started, step.ended = time.monotonic(), None
        if not self._line.redraws and step.doing not in self._announced:
            self._announced.add(step.doing)
            self._line.say(f"{step.doing}.")
        return step

    def end(self, step: Step) -> None:
        self._read_notes(step)
        step.ended = time.monotonic()

    def close(self) -> None:
        self._over.set()
        self._thread.join(TICK)  # it may be in the middle of a large store
        self._line.clear()
        self._notes.cleanup()

    def _follow(self) -> None:
        steps = list(self.steps.values())
        while not self._over.wait(TICK):
            if self.notice:
                self._line.say(self.notice)
                self.notice = None
            self._plan(steps)
            running = sorted((step for step in steps if step.running), key=lambda step: not step.is_slow)
            for step in running:
                self._read_notes(step)
            if running and not self._over.is_set():
                doing = ", ".join(dict.fromkeys(step.doing for step in running))
                done = sum(step.ended is not None for step in steps)
                self._line.show(
                    status_text(doing, done, len(steps), outlook(steps, self._demands, self._cores))
                )

    def _read_notes(self, step: Step) -> None:
        step.notes = read_notes(Path(self._notes.name, step_name(step.rule, step.wildcards)))

    def _plan(self, steps: list[Step]) -> None:
        """Count each model's missing replies, as `confscreen plan` does, once the items and it are ready."""
        unready = [step for step in steps if step.ended is None]
        if any(step.rule == "list_questions" for step in unready):
            return
        fetching = {step.wildcards["model"] for step in unready if step.rule == "prepare_model"}
        asked: dict[str, set[str]] = {}
        for step in steps:
            if step.rule in ASKING_RULES:
                asked.setdefault(step.wildcards["model"], set()).add(step.wildcards["condition"])
        for model, conditions in asked.items():
            ready = model not in fetching
            if self._planned_when_ready.get(model) != ready:
                self._planned_when_ready[model] = ready
                self._demands[model] = _demand(self._graph, model, conditions, ready=ready)


def _demand(graph: "Graph", model: str, conditions: set[str], *, ready: bool) -> Demand:
    """Until the model is ready its store cannot be searched, so every reply counts as missing."""
    from confscreen.inference.collection.plan import plan_model
    from confscreen.inference.reply_store import STORE_FOLDER

    try:
        files = {condition: graph.questions_file(condition) for condition in graph.tasks}
        sets = {file: read_items(Path(file)) for file in set(files.values()) if Path(file).exists()}
        items = {condition: sets.get(file, []) for condition, file in files.items()}
        if not ready:
            return Demand(sum(len(items[c]) * graph.tasks[c].probe.replies_per_item for c in conditions))
        billions = ModelCard.read(Path(f"results/models/{model}.json")).billions
        asked = {condition: own if condition in conditions else [] for condition, own in items.items()}
        cells = plan_model(graph.config, model, asked, STORE_FOLDER)
        return Demand(sum(cell.to_generate for cell in cells), billions)
    except (UserError, OSError):  # the job that meets the same fault reports it
        return Demand(0)


def status_text(doing: str, steps_done: int, steps: int, outlook: Outlook) -> str:
    """The activity is last, since a narrow terminal cuts the end."""
    replies = [f"{outlook.stored:,}/{outlook.replies:,} replies"] if outlook.replies else []
    return " | ".join([time_left(outlook.seconds_left), *replies, f"{steps_done}/{steps} steps", doing])
