"""How far one turn of a cell is: on a line of its own, or in a note for a run that shows a study's."""

import json
import logging
import os
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from confscreen.core.files import write_text
from confscreen.core.status_line import StatusLine, time_left

NOTES_FOLDER = "CONFSCREEN_PROGRESS"  # the variable that a run sets if it shows the progress itself
TICK = 0.5  # seconds

log = logging.getLogger(__name__)


@dataclass
class ProgressNote:
    replies: int  # to generate in this turn
    stored: int = 0
    share: float | None = None  # of the work; None while the engine cannot tell
    seconds: float = 0


class Progress:
    """It counts stored replies. The time left comes from the share of the work that the engine has done."""

    def __init__(self, label: str, replies: int) -> None:
        self._label, self._note, self._line = label, ProgressNote(replies), StatusLine()
        folder = os.environ.get(NOTES_FOLDER)
        self._file = Path(folder, f"{uuid.uuid4().hex}.json") if folder else None
        self._started = self._due = time.monotonic()

    def __enter__(self) -> Self:
        self._show()
        return self

    def __exit__(self, *_: object) -> None:
        self._note.replies = self._note.stored  # the rest, if any, are counted by a later turn
        self._due = self._started
        self._show()
        self._line.clear()

    def note_work(self, share: float | None) -> None:
        self._note.share = share
        self._show()

    def note_reply(self) -> None:
        self._note.stored += 1
        self._show()

    def warn(self, message: str) -> None:
        self._line.clear()
        log.warning("%s: %s", self._label, message)

    def _show(self) -> None:
        note, now = self._note, time.monotonic()
        if now < self._due:
            return
        note.seconds, self._due = now - self._started, now + TICK
        if self._file is None:
            left = time_left(note.seconds * (1 / note.share - 1) if note.share else None)
            self._line.show(f"{left} | {note.stored:,}/{note.replies:,} replies | {self._label}")
        elif self._file.parents[1].is_dir():  # or else the run has ended
            with suppress(OSError):  # a full disk must not stop inference here
                write_text(self._file, json.dumps(asdict(note)))


def read_notes(folder: Path) -> list[ProgressNote]:
    return [ProgressNote(**json.loads(path.read_bytes())) for path in folder.glob("[!.]*.json")]
