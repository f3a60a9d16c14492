"""Getting a user's file, or standard input, into memory."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from confscreen.errors import UserError

MAX_ROWS = 5_000_000
MAX_BYTES = 2 * 1000**3
MOST_COMPRESSION = 1032  # the best ratio that gzip can reach
ZIP_START = b"PK\x03\x04"
GZIP_START = b"\x1f\x8b"


@dataclass(frozen=True)
class Source:
    name: str  # as messages give it
    path: Path | None  # None for standard input
    data: bytes

    @property
    def stem(self) -> str:
        return Path(self.path.name.removesuffix(".gz")).stem if self.path else "stdin"

    def text(self) -> str:
        from bs4.dammit import UnicodeDammit

        if not self.data:
            return ""
        text = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        if text is None or text.count("\0", 0, 1000) > 10:
            raise UserError(
                f"{self.name} is not in a format that confscreen reads. "
                "Save it as CSV (UTF-8), TSV, JSON, JSON Lines, Parquet or xlsx."
            )
        return text


def open_source(path: Path | str) -> Source:
    """`-` stands for standard input. A gzip file is unpacked."""
    name, file = ("standard input", None) if str(path) == "-" else (str(Path(path)), Path(path))
    try:
        check_bytes(name, file.stat().st_size if file else 0)
        with file.open("rb") if file else nullcontext(sys.stdin.buffer) as stream:
            data = _unpacked(name, stream if file and stream.seekable() else _in_memory(name, stream))
    except FileNotFoundError:
        raise UserError(f"{name} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{name} is a folder. Name a file in it.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{name} cannot be read: {error}.") from None
    if data.startswith(ZIP_START):
        check_bytes(name, _archived_bytes(data))
    return Source(name, file, data)


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{name} is over the limit of {MAX_BYTES / 1000**3:g} GB, unpacked. "
            "Split it, or drop the unused columns."
        )


def check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise UserError(f"{name} is over the limit of {MAX_ROWS:,} rows. Split it, for example by model.")


def _unpacked(name: str, stream: IO[bytes]) -> bytes:
    packed = stream.read(len(GZIP_START)) == GZIP_START
    if not packed:
        stream.seek(0)
        return _in_memory(name, stream).getvalue()
    packed_bytes = stream.seek(0, io.SEEK_END)
    stream.seek(max(0, packed_bytes - 4))
    if MAX_BYTES < int.from_bytes(stream.read(), "little") <= MOST_COMPRESSION * packed_bytes:
        raise UserError(
            f"{name} is over the limit of {MAX_BYTES / 1000**3:g} GB, unpacked, or else is cut short. "
            "Split it, or drop the unused columns."
        )
    stream.seek(0)
    with gzip.GzipFile(fileobj=stream, mode="rb") as content:
        # The recorded size wraps around at 4 GB, so the content is measured too before any is kept.
        size = sum(map(len, _blocks(name, content)))
        content.seek(0)
        return content.read(size)


def _in_memory(name: str, stream: IO[bytes]) -> io.BytesIO:
    data = io.BytesIO()
    data.writelines(_blocks(name, stream))
    data.seek(0)
    return data


def _blocks(name: str, stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    size = 0
    while block := stream.read(2**20):
        size += len(block)
        check_bytes(name, size)
        yield block


def _archived_bytes(data: bytes) -> int:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (BadZipFile, NotImplementedError, ValueError):
        return 0  # the archive's reader says what is wrong with it
