"""A file that a server appends its decisions to."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from confscreen.core.json_and_csv import Row
from confscreen.errors import UserError, one_line
from confscreen.ingest.results.columns.policy_decisions import POLICY_ID
from confscreen.policy.traffic.decision_rows import Layout, Style, style_of
from confscreen.tables.streaming import RowStream

log = logging.getLogger(__name__)


class DecisionLog:
    """It goes on in a file that this policy began, and in no other."""

    def __init__(self, path: Path, columns: Sequence[str], policy_id: str) -> None:
        self._path, self._layout = path, Layout(style_of(path), columns)
        if path.exists() and path.stat().st_size and not self._was_begun_by(policy_id):
            raise UserError(f"{path} is no log of this policy's decisions. Move it, or name another file.")
        self._append("")

    def add(self, rows: Sequence[Row]) -> None:
        """A full disk does not keep an answer from its caller."""
        try:
            self._append(self._layout.text(rows))
        except OSError as error:
            log.error("%s", one_line(f"{self._path} lacks the decision {rows[0]['id']}: {error.strerror}."))

    def _was_begun_by(self, policy_id: str) -> bool:
        opening = (self._layout.header if self._layout.style is Style.CSV else '{"id": ').encode()
        with self._path.open("rb") as file:
            if file.read(len(opening)) != opening:
                return False
        first = next(iter(RowStream(self._path, str(self._path), self._layout.columns)), None)
        return first is None or first.cells.get(POLICY_ID) == policy_id

    def _append(self, text: str) -> None:
        """The file is opened each time, so that it may be moved away while the server runs."""
        with self._path.open("a+b", buffering=0) as file:
            end = file.seek(0, os.SEEK_END)
            file.seek(max(end - 1, 0))
            before = self._layout.header if not end else "" if file.read(1) == b"\n" else "\n"
            data = (before + text).encode(errors="replace")
            if file.write(data) < len(data):
                file.truncate(end)  # half a row would make the whole file unreadable
                raise OSError(0, "the disk is full")
