"""A file of questions, a lot at a time. Each row becomes an item, or gets the reason why it cannot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from confscreen.config.items_and_imports import NONE
from confscreen.core.items import Item, wording_hash
from confscreen.errors import UserError
from confscreen.ingest.gold_columns import QUESTION_NAMES, gold_columns
from confscreen.ingest.items.named_columns import ID_NAMES, LABEL_NAMES, SINGLE_GOLD, TEXT_NAMES
from confscreen.ingest.items.prompt_columns import unprinted
from confscreen.policy.deciding import Policy
from confscreen.policy.new_items import items_to_ask
from confscreen.tables.streaming import RowStream, StreamedRow
from confscreen.tables.table import Table, as_text

# Rows that are read together. They settle how cells are meant, as whether options count from 0 or from 1.
LOT = 1024
SPLIT = 32  # parts into which a lot is cut, to find its bad rows
MOST_COLUMNS = 1000


@dataclass(frozen=True)
class Question:
    row: StreamedRow
    id: str
    item: Item | None = None
    fault: str | None = None  # why there is no item


@dataclass
class Survey:
    """What a whole file holds, which its output's header must know."""

    rows: int = 0
    faults: int = 0
    columns: dict[str, bool] = field(default_factory=dict)  # whether each holds only single values
    has_options: bool = False
    has_gold: bool = False


class Questions:
    """The file is gone through first, so that a fault of the whole is found before anything is paid for."""

    def __init__(self, policy: Policy, stream: RowStream, *, keep_going: bool) -> None:
        self._policy, self._stream, self.survey = policy, stream, Survey()
        survey, first_fault = self.survey, None
        for row in stream:
            survey.rows += 1
            for name, cell in row.cells.items():
                survey.columns[name] = survey.columns.get(name, True) and not isinstance(
                    unprinted(cell), list | dict
                )
            if len(survey.columns) > MOST_COLUMNS:
                raise UserError(f"{stream.name} has over {MOST_COLUMNS:,} columns. Drop the unused ones.")
        if not survey.rows:
            raise UserError(f"{stream.name} has no items. Give it rows with a question.")
        self.names = Table(stream.name, {name: [] for name in survey.columns}, [])
        named = policy.prompting.id
        self.id_column = (
            None if named == NONE else next(iter(self.names.matches(named or "", *ID_NAMES)), None)
        )
        for count, own in enumerate(self, 1):
            survey.faults += own.item is None
            survey.has_options |= bool(own.item and own.item.options)
            survey.has_gold |= bool(own.item and own.item.aliases)
            first_fault = first_fault or own
            if survey.faults == count == (survey.rows if keep_going else min(LOT, survey.rows)):
                way_on = " If only the first rows are bad, give --keep-going." if count < survey.rows else ""
                raise UserError(
                    f"{stream.name}: no row of the first {count:,} can be asked. "
                    f"Row {first_fault.row.number}: {first_fault.fault}{way_on}"
                )

    @property
    def question_column(self) -> str | None:
        named = self._policy.prompting.question or ""
        return next(iter(self.names.matches(named, *QUESTION_NAMES, *TEXT_NAMES)), None)

    def __iter__(self) -> Iterator[Question]:
        rows, left = iter(self._stream), self.survey.rows
        # A short last lot could settle less than the others, so it joins the one before.
        while lot := list(islice(rows, LOT if left >= 2 * LOT else left)):
            left -= len(lot)
            yield from self._read(lot)
        if left:
            raise UserError(f"{self._stream.name} was changed while it was being read. Run again.")

    def _read(self, lot: list[StreamedRow]) -> Iterator[Question]:
        faults = {row.number: f"The row cannot be read: {row.fault}." for row in lot if row.fault}
        good = [row for row in lot if row.number not in faults]
        try:
            items = self._items(good)
        except UserError:
            faults |= self._faults_among(good)
            items = self._items([row for row in good if row.number not in faults])
        in_order = iter(items)
        for row in lot:
            item = None if row.number in faults else next(in_order)
            # The hash keeps two files' ids apart.
            mark = wording_hash(item.wording if item else repr(row.cells))[:8]
            name = as_text(row.cells.get(self.id_column or "")) or f"{row.number}-{mark}"
            yield Question(row, name, item and replace(item, id=name), faults.get(row.number))

    def _faults_among(self, rows: Sequence[StreamedRow]) -> dict[int, str]:
        """Of the questions alone. What a gold answer means is never settled by so few rows."""
        size, faults = max(1, len(rows) // SPLIT), dict[int, str]()
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            try:
                self._items(part, with_gold=False)
            except UserError as error:
                faults |= self._faults_among(part) if size > 1 else {part[0].number: str(error)}
        return faults

    def _items(self, rows: Sequence[StreamedRow], *, with_gold: bool = True) -> list[Item]:
        if not rows:
            return []
        prompting = self._policy.prompting
        columns = {name: [row.cells.get(name) for row in rows] for name in self.survey.columns}
        table = Table(self._stream.name, columns, [row.number for row in rows])
        if not with_gold:
            gold = {
                *table.matches(prompting.answer or "", *SINGLE_GOLD, *LABEL_NAMES),
                *gold_columns(table, ()),
            }
            gold -= {*table.matches(*prompting.columns), self.question_column}
            table = replace(table, columns={name: columns[name] for name in columns if name not in gold})
        return items_to_ask(prompting, self._policy.saved.form, table)
