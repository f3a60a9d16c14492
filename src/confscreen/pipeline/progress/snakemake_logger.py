"""A Snakemake logger plugin that shows a run's progress, warnings and errors, and none of its jobs.

Snakemake's own log file in .snakemake/log still gets everything.
"""

import logging
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from confscreen.core.status_line import StatusLine
from confscreen.pipeline.progress.final_message import logged_error, print_failures, print_outcome
from confscreen.pipeline.progress.run_status import Watch
from confscreen.pipeline.progress.time_left import Step

if TYPE_CHECKING:
    from confscreen.pipeline.cells_and_params import Graph

PLUGIN = "confscreen"
STOPPING = {signal.SIGINT: "Stopping.", signal.SIGTERM: "Stopping once the steps under way have ended."}


def run_snakemake(arguments: Sequence[str], *, quiet: bool) -> int:
    """In this process, so that signals reach Snakemake. Returns its exit status."""
    from snakemake.cli import main

    if quiet:
        LoggerPluginRegistry().register_plugin(PLUGIN, sys.modules[__name__])
        arguments = ["--logger", PLUGIN, *arguments]
    try:
        main(list(arguments))
    except SystemExit as ending:
        if not isinstance(ending.code, int):
            raise  # with a message
        return ending.code
    return 0


class LogHandler(LogHandlerBase):
    """Snakemake finds it by this name."""

    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.said: set[str] = set()  # errors that reach the user in better words
        self._line, self._started = StatusLine(), time.time()
        self._early: list[str] = []
        self._executes = self._idle = self._erred = self._stopped = self._ended = False
        self._watch: Watch | None = None
        self._running: dict[int, Step] = {}
        self._failed: dict[int, tuple[str, Path | None]] = {}

    @property
    def writes_to_stream(self) -> bool:
        """If not, Snakemake prints as usual: these options are about its own output."""
        asked = ("dryrun", "verbose", "quiet", "printshellcmds", "debug_dag", "show_failed_logs")
        return not any(getattr(self.common_settings, option) for option in asked)

    def attach(self, workflow: Any, graph: "Graph") -> None:
        self._workflow, self._graph = workflow, graph

    def begin(self) -> None:
        """Once it is known that there are jobs to run."""
        self._watch = Watch(self._workflow.dag.needrun_jobs(), self._workflow.cores, self._line)
        for number in STOPPING:
            self._notice(number, self._watch)

    def _notice(self, number: signal.Signals, watch: Watch) -> None:
        """Snakemake's own handler still does the stopping."""
        handle = signal.getsignal(number)

        def noticed(*details: Any) -> None:
            self._stopped, watch.notice = True, STOPPING[number]
            handle(*details)  # type: ignore[misc, operator]

        if callable(handle):
            signal.signal(number, noticed)

    def emit(self, record: logging.LogRecord) -> None:
        if not self.writes_to_stream:
            return
        event, fields = getattr(record, "event", None), vars(record)
        if event == LogEvent.WORKFLOW_STARTED:
            self._executes = True
        elif event == LogEvent.JOB_INFO and self._watch:
            self._running[fields["jobid"]] = self._watch.start(fields["rule_name"], fields["wildcards"])
        elif event == LogEvent.JOB_FINISHED:
            self._failed.pop(fields["job_id"], None)  # on a retry
            self._end(fields["job_id"])
        elif event == LogEvent.JOB_ERROR:
            self._failed[fields["jobid"]] = fields["rule_name"], next(map(Path, fields["log"]), None)
            self._end(fields["jobid"])
        elif record.levelno >= logging.ERROR:
            self._erred = True
            kind = fields.get("exception")
            only_sums_up = (self._failed or self._stopped) and kind in (None, "WorkflowError")
            is_a_jobs_exit = self._running and kind == "RuleException"  # the job's own line says why
            if not (kind in self.said or only_sums_up or is_a_jobs_exit):
                self._line.say(self.format(record))
        elif record.levelno == logging.WARNING or record.module == "conda":  # environments take minutes
            self._line.say(self.format(record))
        elif record.msg == NOTHING_TO_BE_DONE_MSG:
            self._idle = True
        elif not self._executes:
            self._early.append(self.format(record))

    def _end(self, job: int) -> None:
        if self._watch and job in self._running:
            self._watch.end(self._running.pop(job))

    def close(self) -> None:
        """Snakemake calls this once it has no more to say, while it is still in the study's folder."""
        if self.writes_to_stream and not self._ended:
            self._ended = True
            self._print_ending()
        super().close()

    def _print_ending(self) -> None:
        if self._watch:
            self._watch.close()
        if not self._executes:  # an option such as --unlock or --report, whose messages are its result
            for message in () if self._erred else self._early:
                self._line.say(message)
        elif self._stopped:
            self._line.say("Stopped. Finished replies are stored, and the same command goes on from them.")
        elif self._failed:
            print_failures(self._graph, [self._cause(*failure) for failure in self._failed.values()])
        elif not self._erred and (self._watch or self._idle):
            self._line.say("Done." if self._watch else "Nothing to be done: all is up to date.")
            print_outcome(self._workflow)

    def _cause(self, rule: str, log: Path | None) -> str:
        fresh = log and log.is_file() and log.stat().st_mtime >= self._started
        return (log and fresh and logged_error(log)) or (
            f"Error: {rule} ended without saying why, as when it is killed or runs out of memory. "
            f"Run again with --show-jobs for Snakemake's account. [{log}]"
        )
