"""Following a run's steps from a thread of its own, to keep the status line current."""

import os
import threading
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from confscreen.core.status_line import StatusLine, time_left
from confscreen.inference.collection.progress import NOTES_FOLDER, TICK, read_notes
from confscreen.pipeline.job_logging import step_name
from confscreen.pipeline.progress.time_left import Outlook, Step, outlook


class Watch:
    def __init__(self, jobs: Iterable[Any], cores: int, line: StatusLine) -> None:
        self._cores, self._line = cores, line
        steps = (Step(job.rule.name, dict(job.wildcards_dict or {})) for job in jobs)
        self.steps = {step_name(step.rule, step.wildcards): step for step in steps}
        self.notice: str | None = None  # set by a signal handler, which must not print
        self._announced: set[str] = set()
        self._notes = TemporaryDirectory(prefix="confscreen-", ignore_cleanup_errors=True)
        os.environ |= {NOTES_FOLDER: self._notes.name, "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def start(self, rule: str, wildcards: Mapping[str, str]) -> Step:
        step = self.steps.setdefault(
            step_name(rule, wildcards), Step(rule, wildcards)
        )  # a checkpoint adds jobs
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
        self._thread.join(TICK)
        self._line.clear()
        self._notes.cleanup()

    def _follow(self) -> None:
        while not self._over.wait(TICK):
            steps = list(self.steps.values())
            if self.notice:
                self._line.say(self.notice)
                self.notice = None
            running = sorted((step for step in steps if step.running), key=lambda step: not step.is_slow)
            for step in running:
                self._read_notes(step)
            if running and not self._over.is_set():
                doing = ", ".join(dict.fromkeys(step.doing for step in running))
                done = sum(step.ended is not None for step in steps)
                self._line.show(status_text(doing, done, len(steps), outlook(steps, self._cores)))

    def _read_notes(self, step: Step) -> None:
        step.notes = read_notes(Path(self._notes.name, step_name(step.rule, step.wildcards)))


def status_text(doing: str, steps_done: int, steps: int, outlook: Outlook) -> str:
    """The activity is last, since a narrow terminal cuts the end."""
    replies = [f"{outlook.stored:,}/{outlook.replies:,} replies"] if outlook.replies else []
    return " | ".join([time_left(outlook.seconds_left), *replies, f"{steps_done}/{steps} steps", doing])
