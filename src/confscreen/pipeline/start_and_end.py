"""The start and end of a Snakemake run."""

import os
import shlex
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from confscreen.config.study import read_config_file, validate_config
from confscreen.core.code_hash import PACKAGE
from confscreen.core.files import write_text
from confscreen.errors import UserError, one_line
from confscreen.pipeline.cells_and_params import Graph
from confscreen.pipeline.input_cache import FIRST_RUN, STATE_FOLDER
from confscreen.pipeline.job_logging import RUN_CELLS, RUN_PID
from confscreen.pipeline.overwrite_checks import check_results_are_ours, check_writable
from confscreen.pipeline.progress.final_message import logged_error, print_failures, print_outcome
from confscreen.pipeline.progress.snakemake_logger import LogHandler
from confscreen.pipeline.progress.time_left import ASKING_RULES

STARTED = time.time()
RUNS_FOLDER = STATE_FOLDER / "runs"
_held: list[object] = []  # this run's lock, for as long as the process lives


def open_study(workflow: Any, config: dict[str, Any]) -> Graph:
    """Read and check the study before any work. A fault ends the run with one line."""
    with _ending_in_one_line():
        check_writable(Path.cwd())
        if not FIRST_RUN.exists():
            write_text(FIRST_RUN, "")
        # With a `configfile:` directive, the starter's models would leak into a `--configfile` study.
        files = [Path(file) for file in workflow.overwrite_configfiles or ["config.yaml"]]
        contents = [read_config_file(file) for file in files]
        if not workflow.overwrite_configfiles:
            config.update(_merged(contents[0], config))
        graph = Graph(validate_config(config, files[-1].name), dry_run=workflow.output_settings.dryrun)
    _make_python_safe_for_shells()
    os.environ[RUN_PID] = str(os.getpid())
    if quiet := _quiet_log(workflow):
        quiet.attach(workflow, graph)
    if workflow.is_main_process and not _clear_stale_locks():
        print(f"Another run is at work in {Path.cwd()}. Wait for it, and do not unlock.", file=sys.stderr)
        if quiet:
            quiet.said.add("LockException")  # whose advice is to unlock
    if workflow.deployment_settings.deployment_method:
        _expose_package()
    return graph


def guard_results(workflow: Any) -> None:
    """Once the rules are known."""
    with _ending_in_one_line():
        check_results_are_ours(Path(file) for rule in workflow.rules for file in rule.output)


@contextmanager
def _ending_in_one_line() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(one_line(f"Error: {error}"))


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    from snakemake.utils import update_config

    update_config(base, changes)
    return base


def _clear_stale_locks() -> bool:
    """Every live run holds a lock that ends with it. A run that is alone knows that Snakemake's are stale.

    False if another run is at work.
    """
    own = RUNS_FOLDER / f"{uuid.uuid4().hex}.lock"
    try:
        _held.append(FileLock(own, fallback_to_soft=False).acquire())
        for other in set(RUNS_FOLDER.glob("*.lock")) - {own}:
            with FileLock(other, blocking=False, fallback_to_soft=False):
                other.unlink()
    except Timeout:
        return False
    except OSError:
        pass  # This file system has no locks, so Snakemake's must stand.
    else:
        for stale in Path(".snakemake/locks").glob("*.lock"):
            stale.unlink()
    return True


def _make_python_safe_for_shells() -> None:
    """Snakemake puts `sys.executable` into commands unquoted, so a path with a space goes through PATH."""
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([folder, *os.get_exec_path()])


def _expose_package() -> None:
    """Let jobs in conda environments import this confscreen, and nothing else from beside it."""
    link = (STATE_FOLDER / "path").resolve() / "confscreen"
    if link.resolve() != PACKAGE:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(link.parent), os.environ.get("PYTHONPATH")]))


def begin_run(workflow: Any, graph: Graph) -> None:
    # Not in a rule's params, since a cell's results do not depend on which others are asked.
    jobs = [] if workflow.non_local_exec else workflow.dag.needrun_jobs()
    cells = {(job.wildcards.model, job.wildcards.condition) for job in jobs if job.rule.name in ASKING_RULES}
    os.environ[RUN_CELLS] = " ".join("/".join(cell) for cell in cells if graph.tasks[cell[1]].probe.rating)
    if quiet := _quiet_log(workflow):
        quiet.begin()


def end_run(workflow: Any, graph: Graph, *, succeeded: bool) -> None:
    """A quiet run prints its ending itself, after Snakemake's last word."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()  # Snakemake's limit on jobs a second would hold up the exit by that second
    if _quiet_log(workflow):
        return
    if succeeded:
        print_outcome(workflow)
    else:
        logs = sorted(log for log in Path("results/logs").rglob("*.log") if log.stat().st_mtime >= STARTED)
        print_failures(graph, filter(None, map(logged_error, logs)))


def _quiet_log(workflow: Any) -> LogHandler | None:
    handlers = workflow.logger_manager.get_log_handlers()
    return next((h for h in handlers if isinstance(h, LogHandler) and h.writes_to_stream), None)
