"""The progress of one turn of a cell: a bar, or notes for a run that shows the whole study's."""

import io
import logging
import sys
from typing import Any

from tqdm import tqdm

from confscreen.inference.progress_notes import ProgressNote, new_note_file, write_note

log = logging.getLogger(__name__)


class Progress(tqdm):
    """It counts stored replies. The time left comes from the share of the work that the engine has done."""

    def __init__(self, label: str, replies: int) -> None:
        self._label = label  # tqdm keeps none under TQDM_DISABLE
        self._share: float | None = None
        self._note_file = new_note_file()
        super().__init__(
            desc=label,
            total=replies,
            bar_format="{desc}: |{bar}| {n_fmt}/{total_fmt} replies [{elapsed}, {time_left} left]",
            file=io.StringIO() if self._note_file else None,
            mininterval=1 if self._note_file or sys.stderr.isatty() else 30,
            miniters=0,
        )

    def note_work(self, share: float | None) -> None:
        self._share = share
        self.update(0)

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if self._note_file:
            seconds = self.format_dict["elapsed"]
            write_note(ProgressNote(int(self.total or 0), int(self.n), self._share, seconds), self._note_file)
        else:
            super().display(msg, pos)

    def warn(self, message: str) -> None:
        self.clear()
        log.warning("%s: %s", self._label, message)

    @property
    def format_dict(self) -> dict[str, Any]:
        fields = dict(super().format_dict)
        left = self.format_interval(fields["elapsed"] * (1 / self._share - 1)) if self._share else "?"
        return fields | {"time_left": left}
