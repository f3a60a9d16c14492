"""Python's garbage collector in the processes that are ours: the command and the workflow's jobs."""

import atexit
import gc


def collect_rarely() -> None:
    """By default it walks the imported libraries again and again, and once more on the way out."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
