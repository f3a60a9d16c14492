"""A table's rows one by one, so that a file of any length takes little memory, and a bad row spoils no other.

CSV, TSV, JSON Lines and Parquet are streamed. Any other table is read whole.
"""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

from confscreen.errors import UserError
from confscreen.tables.csv_and_xlsx import GLANCE, find_layout, is_comment, unique_names
from confscreen.tables.file_bytes import GZIP_START, ZIP_START
from confscreen.tables.formats import expected_keys, read_table
from confscreen.tables.json_records import BETWEEN_VALUES, JSON_START
from confscreen.tables.table import as_text, name_key

PARQUET_ROWS = 1024  # read at a time


@dataclass(frozen=True)
class StreamedRow:
    number: int  # as `Table.rows` has it
    cells: dict[str, Any] = field(default_factory=dict)
    fault: str | None = None  # why it cannot be read


@dataclass(frozen=True)
class RowStream:
    """It can be gone through more than once."""

    path: Path
    name: str  # as messages give it
    expected: Iterable[str] = ()

    def __iter__(self) -> Iterator[StreamedRow]:
        try:
            with self._bytes() as file:
                top = file.read(GLANCE)
            text = _decoded(top).removeprefix("\ufeff")
            if top.startswith(b"PAR1") and not self._is_packed():
                yield from self._parquet()
            elif top.startswith((b"PAR1", ZIP_START)) or text.count("\0", 0, 1000):
                yield from self._whole()
            elif JSON_START.match(text):
                yield from self._json_lines() if self._has_json_lines() else self._whole()
            else:
                yield from self._delimited(text)
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{self.name} cannot be read: {error}.") from None

    def _is_packed(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(len(GZIP_START)) == GZIP_START

    def _bytes(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path)) if self._is_packed() else self.path.open("rb")

    def _lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self._bytes(), "utf-8-sig", "surrogateescape", newline="") as file:
            for line in file:
                yield line if line.isascii() else _decoded(line.encode(errors="surrogateescape"))

    def _whole(self) -> Iterator[StreamedRow]:
        table = read_table(self.path, self.expected)
        columns = map(table.values, table.columns)
        for number, *cells in zip(table.rows, *columns, strict=True):
            yield StreamedRow(number, dict(zip(table.columns, cells, strict=True)))

    def _parquet(self) -> Iterator[StreamedRow]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with pq.ParquetFile(self.path) as file:
                records = (
                    record for batch in file.iter_batches(PARQUET_ROWS) for record in batch.to_pylist()
                )
                yield from (StreamedRow(number, record) for number, record in enumerate(records, 1))
        except pa.ArrowException:
            raise UserError(f"{self.name} is a damaged or unfinished Parquet file. Write it again.") from None

    def _has_json_lines(self) -> bool:
        """Otherwise it is one document, on one line or on many."""
        first = list(islice((line for line in self._lines() if not BETWEEN_VALUES.fullmatch(line)), 2))
        whole = any(line.startswith("{") and not _json_row(0, line).fault for line in first)
        return len(first) > 1 and whole and not first[0].lstrip().startswith("[")

    def _json_lines(self) -> Iterator[StreamedRow]:
        for number, line in enumerate(self._lines(), 1):
            if not BETWEEN_VALUES.fullmatch(line):
                yield _json_row(number, line)

    def _delimited(self, top: str) -> Iterator[StreamedRow]:
        delimiter, header_index = find_layout(top, keys := expected_keys(self.expected))
        # Many programs write TSV without quoting, so a quote is just a character.
        quoted = delimiter != "\t" or all(row is not None for _, row in self._split(delimiter, quoted=True))
        grid = islice(enumerate(self._split(delimiter, quoted=quoted), 1), header_index, None)
        header = [as_text(cell) for cell in next(grid, (0, (0, None)))[1][1] or ()]
        while header and header[-1] is None:
            header.pop()
        if len(header) < 2 and not any(name_key(title or "") in keys for title in header):
            yield from self._whole()  # spaces may part its cells
            return
        names = unique_names(header)
        for number, (lines, row) in grid:
            if row is None and lines > 1:
                raise UserError(
                    f"{self.name}, row {number}: a quoted cell does not end where it should, so the rows "
                    "after it cannot be told apart. "
                    'Close its quote, and write a quote inside a cell twice ("").'
                )
            if row is None:
                yield StreamedRow(number, fault="a quoted cell does not end where it should")
            elif any(map(as_text, row[len(names) :])):
                yield StreamedRow(number, fault=f"it has more cells than the header's {len(names)}")
            elif (
                any(texts := list(map(as_text, row))) and texts != header and not is_comment(row, len(names))
            ):
                yield StreamedRow(number, dict.fromkeys(names) | dict(zip(names, row, strict=False)))

    def _split(self, delimiter: str, *, quoted: bool) -> Iterator[tuple[int, list[str] | None]]:
        """The lines that each row took, and its cells, or None where its quotes are broken."""
        quote = '"' if quoted else None
        rows = csv.reader(
            self._lines(), delimiter=delimiter, skipinitialspace=True, strict=True, quotechar=quote
        )
        while True:
            start = rows.line_num
            try:
                row = next(rows)
            except StopIteration:
                return
            except csv.Error:
                yield rows.line_num - start, None
            else:
                yield rows.line_num - start, row


def _json_row(number: int, line: str) -> StreamedRow:
    try:
        record = json.loads(line.strip().removesuffix(","), strict=False)
    except (ValueError, RecursionError):
        return StreamedRow(number, fault="it is not valid JSON")
    return (
        StreamedRow(number, record)
        if isinstance(record, dict)
        else StreamedRow(number, fault="it is no object")
    )


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        is_cut = error.reason == "unexpected end of data" and len(data) == GLANCE
        return data.decode("utf-8" if is_cut else "windows-1252", "replace")
