"""The one line that says what is being done, and how long it has to go."""

import shutil
import sys
import time
from contextlib import suppress

from confscreen.errors import inert

CLEAR_LINE = "\r\x1b[K"
FIRST_PAUSE = 30.0  # seconds


def time_left(seconds: float | None) -> str:
    return "Time left not yet known" if seconds is None else f"{duration(seconds).capitalize()} left"


def duration(seconds: float) -> str:
    if seconds < 60:
        return "under 1 min"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"


class StatusLine:
    """A terminal has it redrawn in place. A file gets it after ever longer pauses, and so stays short."""

    def __init__(self) -> None:
        self.redraws = sys.stderr.isatty()
        self._pause = FIRST_PAUSE
        self._due = time.monotonic() + FIRST_PAUSE

    def show(self, text: str) -> None:
        if self.redraws:
            self._write(CLEAR_LINE + inert(text)[: shutil.get_terminal_size().columns - 1])
        elif time.monotonic() >= self._due:
            self._pause *= 2
            self._due = time.monotonic() + self._pause
            self.say(text)

    def say(self, text: str) -> None:
        """A line that stays."""
        self.clear()
        self._write(f"{inert(text)}\n")

    def clear(self) -> None:
        if self.redraws:
            self._write(CLEAR_LINE)

    def _write(self, text: str) -> None:
        with suppress(OSError):  # a reader that has gone does not stop the work
            print(text, end="", file=sys.stderr, flush=True)
