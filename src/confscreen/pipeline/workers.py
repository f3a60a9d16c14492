"""Processes that run one small job after another, since importing takes longer than most jobs do."""

import atexit
import inspect
import os
import runpy
import subprocess
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from types import SimpleNamespace
from typing import Any

from confscreen.config.bundled_files import ROOT

IDLE_SECONDS = 3  # before a worker ends, and leaves its memory to the model that is being asked
JOB_FIELDS = ("input", "output", "params", "wildcards", "threads", "log", "rule")
# As Snakemake sets them for a script of one thread.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


def run_script(workflow: Any, name: str, job: Mapping[str, Any]) -> None:
    """What `script: "scripts/NAME.py"` does. `job` holds the local variables of a rule's `run:` block."""
    path = str(ROOT / "scripts" / f"{name}.py")
    if workflow.deployment_settings.deployment_method or job["threads"] > 1:
        # Only Snakemake can start a job in its conda environment or container.
        from snakemake.script import script

        given = {**job, "path": path, "config": workflow.config, "rulename": job["rule"]}
        script(**{name: given[name] for name in inspect.signature(script).parameters})
    else:
        run_in_worker(path, SimpleNamespace(config=workflow.config, **{key: job[key] for key in JOB_FIELDS}))


def run_in_worker(script: str, snakemake: object) -> None:
    """A job that fails takes its worker with it, so it can harm no other job."""
    while True:
        try:
            worker, is_new = _idle.pop(), False
        except IndexError:
            worker, is_new = _Worker(), True
        if not worker.takes(script, snakemake):
            status = worker.end()
            if not is_new:
                continue  # it had ended while it was idle
        elif worker.answers():
            _idle.append(worker)
            return
        else:
            status = worker.end()
        raise subprocess.CalledProcessError(status, script)


class _Worker:
    """It is a child in the run's process group, so Ctrl-C and limits reach it as they reach a script."""

    def __init__(self) -> None:
        self._pipe, other_end = Pipe()
        start = f"import sys; sys.path += {sys.path!r}; from {__name__} import serve; serve(int(sys.argv[1]))"
        with other_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", start, str(other_end.fileno())],
                pass_fds=[other_end.fileno()],
                env=os.environ | ONE_THREAD,
            )

    def takes(self, script: str, snakemake: object) -> bool:
        with suppress(ConnectionError):
            self._pipe.send((script, snakemake, os.environ | ONE_THREAD))
        return self.answers()

    def answers(self) -> bool:
        """False once it has ended."""
        try:
            return bool(self._pipe.recv())
        except (EOFError, ConnectionError):
            return False

    def end(self) -> int:
        self._pipe.close()
        return self._process.wait()


_idle: deque[_Worker] = deque()  # the last used has imported the most, and goes first


@atexit.register
def end_workers() -> None:
    while _idle:
        _idle.pop().end()


def serve(handle: int) -> None:
    """Answers when it takes a job, and when that is done. It ends with its run, even a killed one."""
    pipe, patience, path = Connection(handle), None, sys.path.copy()
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while pipe.poll(patience):
            script, snakemake, environment = pipe.recv()
            pipe.send(True)
            # The last job may have changed these, as a user's grader does by putting the study on the path.
            os.environ.clear()
            os.environ.update(environment)
            sys.path[:] = path
            runpy.run_path(script, {"snakemake": snakemake}, "__main__")
            pipe.send(True)
            patience = IDLE_SECONDS
