"""The sheets on which people label answers. Each row has a ticket, which says how it was drawn."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from math import isnan
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, quote

from pydantic import TypeAdapter

from confscreen.core.json_and_csv import Row, csv_text, unguarded
from confscreen.errors import UserError, inert
from confscreen.tables.correctness_and_confidence import read_correctness
from confscreen.tables.formats import read_table

NEEDED = ("id", "correct", "ticket")
LONGEST_CELL = 32_767  # in a workbook
Among = Literal["all", "surest", "answered"]


@dataclass(frozen=True)
class Ticket:
    round: int
    among: Among
    pool: int  # the rows that the file had
    eligible: int  # those of them that could be drawn
    floor: float | None = None  # the least sureness among the `surest`
    start: float | None = None  # where their tests are to begin
    seed: int = 0  # of the random order
    # These four are here because a spreadsheet rewrites a cell that holds only 007 or 1.10.
    model: str = ""
    condition: str = ""
    signal: str = ""
    id: str = ""
    row: int = 0  # its place in the random order, from 1
    mark: str = ""  # a hash of the row as it was

    def __str__(self) -> str:
        parts = {name: str(value) for name, value in asdict(self).items() if value is not None}
        return " ".join(f"{name}={quote(text)}" for name, text in parts.items())


@dataclass(frozen=True)
class Drawn:
    ticket: Ticket
    label: float  # NaN for a row that was passed over
    where: str


@dataclass(frozen=True)
class Sheet:
    name: str
    ticket: Ticket  # what all its rows share
    reviewed: list[Drawn]  # up to the last that has a label
    ids: list[str]  # of all its rows

    @property
    def system(self) -> tuple[str, str, str]:
        return self.ticket.model, self.ticket.condition, self.ticket.signal


def write_sheet(rows: Sequence[Row], path: Path) -> None:
    data = _workbook(rows) if path.suffix.lower() == ".xlsx" else csv_text(rows).encode("utf-8-sig")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(data)
    except FileExistsError:
        raise UserError(f"{path} exists, and may hold labels. Give --out another name.") from None


def _workbook(rows: Sequence[Row]) -> bytes:
    from openpyxl import Workbook

    book, data = Workbook(), io.BytesIO()
    sheet = book.active
    for values in (rows[0], *(row.values() for row in rows)):
        sheet.append([value and inert(value)[:LONGEST_CELL] for value in values])
    for cells in sheet.iter_rows():
        for cell in (cell for cell in cells if cell.value):
            cell.data_type = "s"  # never a formula
    sheet.freeze_panes = "A2"
    book.save(data)
    return data.getvalue()


def read_sheets(paths: Sequence[str]) -> list[Sheet]:
    """By round."""
    sheets = sorted(map(_read_sheet, paths), key=lambda sheet: sheet.ticket.round)
    seen: dict[tuple[object, ...], Sheet] = {}
    for sheet in sheets:
        if (other := seen.setdefault((*sheet.system[:2], sheet.ticket.round), sheet)) is not sheet:
            raise UserError(
                f"{other.name} and {sheet.name} are both round {sheet.ticket.round}. Give one of them, and "
                "draw each further sheet with the earlier ones as --reviewed."
            )
    return sheets


def _read_sheet(path: str) -> Sheet:
    table = read_table(path, NEEDED)
    if absent := [name for name in NEEDED if not table.find(name)]:
        raise UserError(f"{table.name} has no column {absent[0]}. Give a sheet from `confscreen review`.")
    if not table:
        raise UserError(f"{table.name} has no rows. Give the sheet that `confscreen review` wrote.")
    texts = {name: [unguarded(text or "") for text in table.texts(table.find(name))] for name in NEEDED}
    rows: dict[int, Drawn] = {}
    for index, text in enumerate(texts["ticket"]):
        where = table.where(index)
        drawn = Drawn(read_ticket(text, where), _label(texts["correct"][index], where), where)
        if rows.setdefault(drawn.ticket.row, drawn) is not drawn:
            raise UserError(f"{where} repeats the ticket of another row. Keep one of the two.")
    tickets = {replace(drawn.ticket, id="", row=0, mark="") for drawn in rows.values()}
    if len(tickets) != 1:
        raise UserError(f"{table.name} must hold the rows of one round. Keep each sheet in its own file.")
    ids = [drawn.ticket.id for drawn in rows.values()]
    known = set(map(_as_rewritten, ids))
    for drawn, shown in zip(rows.values(), map(_as_rewritten, texts["id"]), strict=True):
        if shown != _as_rewritten(drawn.ticket.id) and shown in known:
            raise UserError(f"{drawn.where} has another row's ticket. Undo any sort of only some columns.")
    last = max((row for row, drawn in rows.items() if not isnan(drawn.label)), default=0)
    if lost := [row for row in range(1, last) if row not in rows]:
        raise UserError(
            f"{table.name} lacks the row whose ticket has row={lost[0]}, and leaving rows out would bias the "
            "promise. Put it back, with or without a label."
        )
    return Sheet(table.name, tickets.pop(), [rows[row] for row in range(1, last + 1)], ids)


def _as_rewritten(name: str) -> str:
    """The same for 007 and 7."""
    try:
        return repr(float(name))
    except ValueError:
        return name.casefold()


def read_ticket(text: str, where: str) -> Ticket:
    try:
        return _TICKETS.validate_python(dict(parse_qsl("&".join(text.split()), strict_parsing=True)))
    except ValueError:
        raise UserError(f"{where}: the ticket was changed. Restore it as `review` wrote it.") from None


def _label(text: str, where: str) -> float:
    try:
        return float(read_correctness([text or None])[0])
    except UserError:
        raise UserError(f"{where}: correct is {text[:40]!r}. Write yes or no, or leave it empty.") from None


_TICKETS = TypeAdapter(Ticket)
