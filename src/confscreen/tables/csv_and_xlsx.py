"""Tables that are grids of cells, where the header has to be found: delimited text and workbooks."""

import csv
import io
import re
import warnings
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any
from zipfile import BadZipFile

from confscreen.errors import UnclearError, UserError
from confscreen.tables.file_bytes import MAX_BYTES, Source, check_rows
from confscreen.tables.table import Table, as_text, listed, name_key

DELIMITERS = ",\t;|"
HEADER_ROWS = 50  # how far down a header is looked for
SHARED_TEXTS = 100_000
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
UNIT = re.compile(r"[%-]|\([^()]*\)|\[[^\[\]\"']*\]")
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|avg|overall):?", re.IGNORECASE)

Row = Sequence[Any]


def read_delimited(name: str, text: str, expected: set[str]) -> Table:
    if '"' not in text:  # otherwise a cell may span lines, and rows are counted as they are read
        check_rows(name, text.count("\n") - HEADER_ROWS)
    csv.field_size_limit(MAX_BYTES)
    tops = {d: list(islice(_split(text[:200_000], d), HEADER_ROWS)) for d in DELIMITERS}
    delimiter = max(tops, key=lambda d: _find_header(tops[d], expected)[0])
    score, header = _find_header(tops[delimiter], expected)
    widths = [len(row) for row in tops[delimiter][:-1] or tops[delimiter] if row]
    is_regular = len(set(widths)) == 1 and widths[0] > 1
    try:
        if (
            score[0] < 2
            and not is_regular
            and (table := _read_spaced(name, text, expected, score)) is not None
        ):
            return table
        return _table(name, _split(text, delimiter, strict=True), header)
    except _BrokenRow as broken:
        if delimiter == "\t":  # many programs write TSV without quoting, so a quote is just a character
            return _table(name, _split(text, delimiter, quoted=False), header)
        raise UserError(
            f"{name}, row {broken.args[0]}: a quoted cell does not end where it should. "
            'Close its quote, and write a quote inside a cell twice ("").'
        ) from None


def _read_spaced(name: str, text: str, expected: set[str], rival: tuple[int, int]) -> Table | None:
    """None unless spaces give a better header than `rival`, and rows that fit it."""

    def split(text: str, *, strict: bool = False) -> Iterator[Row]:
        return (list(filter(None, row)) for row in _split(text.replace("\t", " "), " ", strict=strict))

    top = list(islice(split(text[:200_000]), 2 * HEADER_ROWS))
    widths = Counter(len(row) for row in top if row)
    usual = max(widths, key=lambda width: widths[width], default=0)
    # R and pandas print a number before each row, and no name above it.
    numbered = sum(len(row) == usual and row[0].isdecimal() for row in top if row) == widths[usual]
    fitting = [row if len(row) in (usual, usual - numbered) else () for row in top]
    score, header = _find_header(fitting, expected)
    better = score[0] > rival[0] or rival == (0, 1)
    has_separator = any(mark in cell for row in top[header : header + 1] for cell in row for mark in ",;|")
    if not better or has_separator or score[1] < 2 or 2 * widths[usual] < widths.total():
        return None

    def whole_rows() -> Iterator[Row]:
        for index, row in enumerate(split(text, strict=True)):
            if index > header and row and (str(row[0]).startswith(("#", "```")) or row == top[header]):
                row = ()
            elif index > header and row and len(row) != usual:
                raise UserError(
                    f"{name}, row {index + 1} has {len(row)} values between its spaces, and other rows have "
                    f"{usual}. Write NA for a missing value, and put quotes around one that holds a space."
                )
            yield row[usual - score[1] :] if index > header else row

    return _table(name, whole_rows(), header)


def read_workbook(source: Source, expected: set[str], sheet: str | None) -> Table:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
            sheets = {s.title: s for s in book.worksheets if s.sheet_state == "visible" or sheet}
            for worksheet in sheets.values():
                worksheet.reset_dimensions()  # some programs record a wrong size
            headers = {t: _find_header(islice(s.values, HEADER_ROWS), expected) for t, s in sheets.items()}
            title = _choose_sheet(source.name, {t: score[0] for t, (score, _) in headers.items()}, sheet)
            return _table(source.name, sheets[title].values, headers[title][1])
    except UserError:
        raise
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError, zlib.error):
        raise UserError(
            f"{source.name} is not a readable xlsx workbook. Save it again as xlsx or CSV."
        ) from None


def _choose_sheet(name: str, known_names: dict[str, int], wanted: str | None) -> str:
    if wanted is not None:
        for title in known_names:
            if title.casefold() == wanted.casefold():
                return title
        raise UserError(f"{name} has no sheet {wanted!r}. Its sheets are {listed(known_names)}.")
    best = max(known_names, key=lambda title: known_names[title])
    rivals = [title for title, count in known_names.items() if count >= max(2, known_names[best])]
    if len(rivals) > 1:
        raise UnclearError(
            f"{name} has several sheets of data ({listed(rivals)}).",
            *({"sheet": title} for title in rivals),
        )
    return best


class _BrokenRow(Exception):
    """Holds the number of the row that the csv module gave up on."""


def _split(text: str, delimiter: str, *, strict: bool = False, quoted: bool = True) -> Iterator[Row]:
    lines = map(re.Match.group, LINE.finditer(text))  # StringIO would copy the text at 4 bytes a character
    rows = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quotechar='"' if quoted else None
    )
    done = 0
    try:
        for row in rows:
            yield row
            done += 1
    except csv.Error:
        raise _BrokenRow(done + 1) from None


def _find_header(top: Iterable[Row], expected: set[str]) -> tuple[tuple[int, int], int]:
    """The first row with the most expected names, or else the most cells: its two counts and its index."""
    names = [[text for text in map(as_text, row) if text] for row in top]
    scores = [(len(expected & {name_key(n[:80]) for n in row}), len(row)) for row in names] or [(0, 0)]
    best = max(scores)
    if best[0] < 2:  # one familiar word may as well be a title
        best = max(scores, key=lambda score: (score[1] > 1, score))
    index = next(i for i, score in enumerate(scores) if score == best or score[0] == best[0] >= 2)
    return scores[index], index


def _table(name: str, grid: Iterable[Row], header_index: int) -> Table:
    numbered = islice(enumerate(grid, 1), header_index, None)
    header = [as_text(cell) for cell in next(numbered, (0, ()))[1]]
    while header and header[-1] is None:
        header.pop()
    if not header:
        return Table(name, {}, [])
    width = len(header)
    cells: list[Any] = []
    numbers = array("q")
    shared: dict[str, str] = {}  # a model's name is held once, not once a row
    for number, row in numbered:
        last = as_text(row[width - 1]) if len(row) >= width else None
        if last is None and (not any(map(as_text, row)) or _is_comment(row, width)):
            continue
        if last == header[-1] and [as_text(cell) for cell in row[1:width]] == header[1:]:
            continue  # files that were joined end to end repeat their header
        if not numbers and _is_units(row):
            continue
        if len(row) != width:
            row = _fitted(row, width, f"{name}, row {number}")
        cells += [shared.setdefault(cell, cell) if type(cell) is str else cell for cell in row]
        numbers.append(number)
        if len(numbers) % SHARED_TEXTS == 1:
            check_rows(name, len(numbers))
            shared.clear()
    while len(numbers) > 1 and _ends_in_footer(cells, width, set_apart=_follows_gap(numbers)):
        del cells[-width:], numbers[-1]
    columns: dict[str, Any] = {}
    for index, title in enumerate(header):
        unique = title = title or f"column {index + 1}"
        copies = 1
        while unique in columns:
            copies += 1
            unique = f"{title} ({copies})"
        columns[unique] = cells[index::width]
    return Table(name, columns, numbers)


def _fitted(row: Row, width: int, where: str) -> Row:
    if any(map(as_text, row[width:])):
        raise UserError(
            f"{where} has more cells than the header's {width}. "
            "Name every column, and put quotes around a cell that holds the separator."
        )
    return [*row[:width], *[None] * (width - len(row))]


def _is_comment(row: Row, width: int) -> bool:
    return str(row[0]).startswith(("# ", "```")) and (len(row) < width or not any(map(as_text, row[1:])))


def _is_units(row: Row) -> bool:
    """A second line of the header, such as (0/1) and (%)."""
    return all(UNIT.fullmatch(text) for text in map(as_text, row) if text)


def _follows_gap(numbers: Sequence[int]) -> bool:
    """Whether an empty row comes just before one of the last few rows."""
    last = numbers[-4:]
    return last[-1] - last[0] >= len(last)


def _ends_in_footer(cells: list[Any], width: int, *, set_apart: bool) -> bool:
    """Whether the last row holds totals, or a remark under the table."""
    row = cells[-width:]
    filled = [text for text in map(as_text, row) if text]
    if SUMMARY.fullmatch(filled[0]) and cells.count(filled[0]) <= 1:  # a model may be called "average"
        return not any(character.isalpha() for text in filled[1:] for character in text)
    return set_apart and len(filled) == 1 < len(row) and " " in filled[0]
