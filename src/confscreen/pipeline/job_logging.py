"""What every rule's script runs inside."""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from confscreen.core.garbage_collection import collect_rarely
from confscreen.core.status_line import CLEAR_LINE
from confscreen.errors import UserError, one_line
from confscreen.inference.collection.progress import NOTES_FOLDER

RUN_PID = "CONFSCREEN_RUN_PID"  # the variable that names the Snakemake process behind a job
RUN_CELLS = (
    "CONFSCREEN_RUN_CELLS"  # the cells with ratings that a run asks on this machine, as model/condition
)

log = logging.getLogger("confscreen")


def step_name(rule: str, wildcards: Mapping[str, str]) -> str:
    """The same in a job and in its run, and fit to name a folder."""
    return hashlib.sha256(repr([rule, *sorted(wildcards.items())]).encode()).hexdigest()[:16]


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Keep the rule's log, and turn what the user can put right into one line."""
    collect_rarely()
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    if root := os.environ.get(NOTES_FOLDER):
        os.environ[NOTES_FOLDER] = str(Path(root, step_name(snakemake.rule, snakemake.wildcards)))
        if sys.stderr.isatty():  # the run's progress line is under the cursor
            terminal.setFormatter(logging.Formatter(f"{CLEAR_LINE}%(message)s"))
    log.handlers, log.propagate, logging.raiseExceptions = [terminal], False, False
    log.setLevel(logging.INFO)
    with suppress(OSError):  # a full disk is reported where it matters
        log.addHandler(logging.FileHandler(snakemake.log[0], "w", encoding="utf-8"))
    log.info("Started %s.", " ".join([snakemake.rule, *snakemake.wildcards]))
    try:
        yield
    except UserError as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except OSError as error:
        log.error(
            "Error: %s. Finished replies are stored; put that right and run again.", one_line(str(error))
        )
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        log.exception("The step failed.")
        log.error("Error: %s. This is a fault in confscreen.", one_line(repr(error)))
        sys.exit(1)
    log.info("Wrote %s.", ", ".join(snakemake.output))
