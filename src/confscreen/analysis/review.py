"""People's labels for a few rows: which rows to draw, and what the filled sheets may certify.

Every sheet is an even, random sample of some rows. Labels that aim a later sheet take no part in its tests.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from confscreen.analysis.as_deployed import deployed_labels, deployed_rows
from confscreen.certify.aiming import aim
from confscreen.certify.rows import Rows
from confscreen.certify.thresholds import risk_levels
from confscreen.config.settings import Settings
from confscreen.core.cells import Cell, Signal
from confscreen.core.items import wording_hash
from confscreen.core.json_and_csv import Row
from confscreen.core.trials import AS_READ, FIELD, Trials
from confscreen.errors import UserError
from confscreen.ingest.review_sheets import Among, Sheet, Ticket
from confscreen.stats.counts import Bools, Floats, Ints

PILOT = 40  # rows of a first sheet, which aim the later ones
USUAL_LABELS = 300  # an aim expects at least so many, in however many rounds
AIMING_SHARE = 0.25  # of rows with other labels than people's, which aim in the pilot's place
MOST_AIMING = 2_000


@dataclass(frozen=True)
class Review:
    """Each array covers all of a cell's trials."""

    labels: Floats  # people's; NaN for none
    sampled: Bools  # the rows that certify. One of them with no label counts as wrong
    floor: float
    start: float | None
    is_pilot: bool  # too few to be tested, which would use up the first look
    owed: int = 0  # rows that need a label before the sheets are a sample of rows that were added since

    def applied_to(self, rows: Rows) -> Rows:
        sampled = self.sampled & (not (self.is_pilot or self.owed))
        return replace(rows, correct=self.labels, sampled=sampled, floor=self.floor, start=self.start)


def sheets_of(cell: Cell, sheets: Sequence[Sheet], *, alone: bool) -> list[Sheet]:
    """A file's only model may be named after the file, so names count only where there is a choice."""
    return [sheet for sheet in sheets if alone or sheet.system[:2] == (cell.model, cell.condition)]


def review_of(trials: Trials, sureness: Floats | None, sheets: Sequence[Sheet]) -> Review:
    """`sureness` is that of the signal which they were drawn by, where that is to be checked."""
    _check_one_series(sheets)
    labels, sampled = np.full(len(trials.table), np.nan), np.zeros(len(trials.table), dtype=bool)
    aimed = next((sheet.ticket for sheet in sheets if sheet.ticket.among == "surest"), None)
    for sheet in sheets:
        rows = _rows_of(sheet, trials, sureness)
        labels[rows] = [drawn.label for drawn in sheet.reviewed]
        sampled[
            rows[PILOT:] if aimed and sheet.ticket.round == 1 and sheet.ticket.among == "all" else rows
        ] = True
    # A sheet shows an answer as an override corrected it, and a policy has no overrides.
    if AS_READ + "correct" in trials.table.column_names:
        labels[(trials.numbers(AS_READ + "correct") == 0) & (labels == 1)] = 0
    floor = -np.inf if aimed is None or aimed.floor is None else aimed.floor
    is_pilot = aimed is None and sampled.sum() <= PILOT and sheets[0].ticket.among == "all"
    return Review(labels, sampled, floor, aimed.start if aimed else None, bool(is_pilot))


def review_to_certify(
    trials: Trials, sureness: Floats, choosing: Bools | None, sheets: Sequence[Sheet]
) -> Review:
    """Rows are drawn in one random order. Where rows were added, the sample must have no gap in it."""
    review = review_of(trials, sureness, sheets)
    if all(sheet.ticket.pool >= len(sureness) for sheet in sheets):
        return review
    order, reached = _priorities(trials, sheets[0].ticket.seed), np.zeros(len(sureness), dtype=bool)
    reached[np.concatenate([_rows_of(sheet, trials, sureness) for sheet in sheets])] = True
    eligible = (sureness >= review.floor) & (order > order[reached & ~review.sampled].max(initial=0))
    eligible &= True if choosing is None else ~choosing
    owed = eligible & ~reached & (order < order[review.sampled & eligible].max(initial=0))
    return replace(review, sampled=review.sampled & eligible, owed=int(owed.sum()))


def _check_one_series(sheets: Sequence[Sheet]) -> None:
    """A choice among sheets, or sheets with different aims, would be no even sample."""
    if [sheet.ticket.round for sheet in sheets] != list(range(1, len(sheets) + 1)):
        raise UserError("A round is missing. Give every earlier sheet with --reviewed.")
    for earlier, later in pairwise(sheets):
        was, now = earlier.ticket, later.ticket
        if was.seed != now.seed or (was.among != "all" and (was.floor, was.start) != (now.floor, now.start)):
            raise UserError(
                f"{later.name} was not drawn after {earlier.name}. Give the sheets that it was drawn after."
            )


def with_first_labels(trials: Trials, sheets: Sequence[Sheet]) -> Trials:
    """A file with no labels is screened on its sheets of all rows, since aimed ones are no sample of all."""
    even = [sheet for sheet in sheets if sheet.ticket.among == "all"]
    if not even or not np.isnan(trials.numbers("correct")).all():
        return trials
    labelled = labelled_by(trials, even)
    return replace(labelled, cell=replace(labelled.cell, first_labels=True))


def rows_covered(sheets: Sequence[Sheet]) -> int:
    """How many rows the file had when the last sheet with a label was drawn."""
    return max((sheet.ticket.pool for sheet in sheets if sheet.reviewed), default=0)


def labelled_by(trials: Trials, sheets: Sequence[Sheet], answered: Bools | None = None) -> Trials:
    """With the labels of these even samples in place of any others.

    Where a file grew between sheets, its `answered` rows are an even sample only up to the first gap.
    """
    review = review_of(trials, None, sheets)
    if answered is not None and sheets[0].ticket.pool < (covered := rows_covered(sheets)):
        order = _priorities(trials, sheets[0].ticket.seed)
        gap = order[:covered][(answered & ~review.sampled)[:covered]].min(initial=1)
        review = replace(review, sampled=review.sampled & (order < gap))
    correct = pa.array(review.labels == 1, mask=~review.sampled)
    status = np.where(review.sampled, "success", trials.table["status"].to_pylist()).tolist()
    columns = {name: trials.table[name] for name in trials.table.column_names if name != AS_READ + "correct"}
    cell = replace(trials.cell, labelled_at_random=True)
    return Trials.from_columns(cell, columns | {"correct": correct, "status": status})


def draw_to_certify(
    trials: Trials,
    signal: Signal,
    choosing: Bools | None,
    sheets: Sequence[Sheet],
    n: int,
    settings: Settings,
) -> list[Row]:
    """`choosing` marks the rows that fitted or chose the signal."""
    ticket = _next_ticket(trials, signal, "all", sheets, settings.seed)
    sureness, order = deployed_rows(trials, signal).sureness, _priorities(trials, ticket.seed)
    other_labels = np.full(len(order), np.nan) if trials.cell.first_labels else deployed_labels(trials)
    answerable = ~np.isnan(sureness)
    aiming = (order >= 1 - AIMING_SHARE if choosing is None else choosing) & answerable
    graded = np.flatnonzero(aiming & ~np.isnan(other_labels))[
        np.argsort(order[aiming & ~np.isnan(other_labels)])
    ]
    by_others = len(graded) >= PILOT
    pool = answerable & ~aiming if by_others or choosing is not None else answerable

    def aimed(rows: Ints, labels: Floats) -> Ticket:
        level = risk_levels(settings.risk, settings.delta, 1)[settings.risk]
        found = aim(
            sureness[pool], sureness[rows], labels[rows] != 1, max(n, USUAL_LABELS), settings.risk, level
        )
        # Rules and judges often miss the model's errors, so their labels do not say where the tests start.
        return replace(ticket, among="surest", floor=found.floor, start=None if by_others else found.start)

    if earlier := next((sheet.ticket for sheet in sheets if sheet.ticket.among == "surest"), None):
        review_of(trials, sureness, sheets)  # refuses sheets of other rows
        ticket = replace(ticket, among="surest", floor=earlier.floor, start=earlier.start)
    elif by_others and pool.any():
        ticket = aimed(graded[:MOST_AIMING], other_labels)
    elif sheets:
        if not (pilot := _rows_of(sheets[0], trials, sureness)[:PILOT]).size:
            raise UserError(f"{sheets[0].name} has no labels yet. Fill in its column `correct` first.")
        ticket = aimed(pilot, review_of(trials, sureness, sheets).labels)
    if ticket.floor is not None:
        pool &= sureness >= ticket.floor
    return _sheet(trials, sureness, pool, sheets, n, ticket)


def draw_to_check(
    trials: Trials, signal: Signal, answered: Bools, sheets: Sequence[Sheet], n: int, seed: int
) -> list[Row]:
    return _sheet(trials, None, answered, sheets, n, _next_ticket(trials, signal, "answered", sheets, seed))


def _next_ticket(trials: Trials, signal: Signal, among: Among, sheets: Sequence[Sheet], seed: int) -> Ticket:
    """All rounds keep to the first one's order."""
    _check_one_series(sheets)
    ticket = Ticket(
        len(sheets) + 1, among, len(trials.table), 0, seed=sheets[0].ticket.seed if sheets else seed
    )
    return replace(ticket, model=trials.cell.model, condition=trials.cell.condition, signal=signal.name)


def _sheet(
    trials: Trials, sureness: Floats | None, pool: Bools, sheets: Sequence[Sheet], n: int, ticket: Ticket
) -> list[Row]:
    taken = {name for sheet in sheets for name in sheet.ids}
    left = np.flatnonzero(pool & [name not in taken for name in trials.table["item_id"].to_pylist()])
    rows = left[np.argsort(_priorities(trials, ticket.seed)[left])][:n]
    if not rows.size:
        raise UserError("Every row that is worth labelling is on a sheet already. Add rows to the file.")
    ticket = replace(ticket, eligible=int(pool.sum()))
    marks = _marks(trials, sureness if ticket.among == "surest" else None, rows)
    shown = trials.table.take(rows).to_pylist()
    return [
        {"id": own["item_id"], "question": own["question"]}
        | ({"field": own[FIELD]} if own[FIELD] else {})
        | {"answer": own["answer"] or _answer_in(own["reply"]), "correct": None}
        | {"ticket": str(replace(ticket, id=own["item_id"], row=place, mark=mark))}
        for place, (own, mark) in enumerate(zip(shown, marks, strict=True), 1)
    ]


def _answer_in(reply: str | None) -> str | None:
    """Without its confidence, which would sway whoever labels it."""
    from confscreen.reading.reply import parse_reply

    return reply and (parse_reply(reply).answer or reply)


def _rows_of(sheet: Sheet, trials: Trials, sureness: Floats | None) -> Ints:
    places = {name: row for row, name in enumerate(trials.table["item_id"].to_pylist())}
    remedy = "Give the file that the sheet was drawn from, with the same options."
    for drawn in sheet.reviewed:
        if drawn.ticket.id not in places:
            raise UserError(f"{drawn.where}: the results have no row '{drawn.ticket.id}'. {remedy}")
    rows = np.array([places[drawn.ticket.id] for drawn in sheet.reviewed], dtype=np.int64)
    marks = _marks(trials, sureness if sheet.ticket.among == "surest" else None, rows)
    for drawn, mark in zip(sheet.reviewed, marks, strict=True):
        if drawn.ticket.mark != mark:
            raise UserError(f"{drawn.where}: the answer or its confidence has changed since. {remedy}")
    return rows


def _marks(trials: Trials, sureness: Floats | None, rows: Ints) -> list[str]:
    """An aimed sheet is a sample only for the values that it was drawn by."""
    texts = trials.table.select(["item_id", "question", "answer", "reply"]).take(rows).to_pylist()
    values = [None] * len(rows) if sureness is None else [f"{value:.6g}" for value in sureness[rows]]
    return [wording_hash(repr([*own.values(), value]))[:6] for own, value in zip(texts, values, strict=True)]


def _priorities(trials: Trials, seed: int) -> Floats:
    """A random number from 0 to 1 for each row, which the order of the rows does not change."""
    ids = trials.table["item_id"].to_pylist()
    return np.array([int(wording_hash(f"review {seed} {name}"), 16) / 2**64 for name in ids])
