"""What a judge would be asked. The answers that are stored show how many of the others will reach it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

from confscreen.config.study import Config
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.replies import ItemReplies, Reply, Request
from confscreen.grading.judge import Hearing, case
from confscreen.inference.collection.bill import Bill
from confscreen.inference.collection.findings import learn
from confscreen.inference.collection.plan import UNFETCHED, PlannedCell, card_here, precedents
from confscreen.inference.collection.turn_order import BLANK_ITEM
from confscreen.inference.reply_store import ReplyStore
from confscreen.ingest.replies.judgements import cases_in
from confscreen.ingest.replies.to_trials import Asked, read_cell
from confscreen.ingest.results.loading import import_named
from confscreen.reading.reply_labels import ReplyLabels

MOST_GRADED = 2000  # of a cell's stored answers; the others are taken to be like them


@dataclass(frozen=True)
class PlannedJudge:
    replies: int
    at_most: bool  # some cell has no answer yet, or the judge's weights are not here
    bill: Bill


@dataclass(frozen=True)
class _Docket:
    """A cell's cases."""

    known: list[Item]
    graded: int  # the answers that they come from
    ungraded: Sequence[Item] = ()  # the items of the other answers
    more_stored: float = 0  # of the stored answers, those that were not graded here for each that was


def plan_judge(
    config: Config, cells: Sequence[PlannedCell], items: Mapping[str, Sequence[Item]], store_root: Path
) -> PlannedJudge:
    assert config.judge
    model = config.judges[config.judge]
    card = card_here(model)
    hearing, store = Hearing(model, card), ReplyStore(store_root, card.weights)
    imported = (trials for name, source in config.imports.items() for trials in import_named(name, source))
    dockets = [_docket(config, cell, items[cell.condition]) for cell in cells]
    dockets += [_Docket(list(cases_in(t, accepted_too=config.judge_accepted).values()), 0) for t in imported]
    learn(hearing, [own for docket in dockets for own in docket.known], store)
    known = [list(dict.fromkeys(map(hearing.first, docket.known))) for docket in dockets]
    # An answer that is still to come is taken to be as long as the right one.
    unknown = [[hearing.first(_stand_in(item)) for item in docket.ungraded] for docket in dockets]
    everything = [request for requests in (*known, *unknown) for request in requests]
    past = precedents(hearing, store, hearing.first(BLANK_ITEM), everything)
    replies, bill = 0.0, Bill()
    seen: set[Request] = set()
    for docket, cases, to_come in zip(dockets, known, unknown, strict=True):
        new = [request for request in cases if request not in seen]  # cells that agree share a judgement
        seen.update(new)
        missing, share = store.missing(new), len(new) / docket.graded if docket.graded else 1
        replies += len(missing) * (1 + docket.more_stored) + share * len(to_come)
        bill += past.bill(missing).times(1 + docket.more_stored) + past.bill(to_come).times(share)
    unread = any(docket.ungraded and not docket.graded for docket in dockets)
    bill = replace(bill, basis=len(past.replies), at_limit=bill.at_limit or unread)
    return PlannedJudge(round(replies), unread or card is UNFETCHED, bill)


def _docket(config: Config, cell: PlannedCell, items: Sequence[Item]) -> _Docket:
    conversation = cell.conversation
    unanswered = set(cell.store.missing(map(conversation.first, items), quietly=True))
    answered = [item for item in items if conversation.first(item) not in unanswered]
    ungraded = [part for item in items if conversation.first(item) in unanswered for part in item.parts]
    if not answered:
        return _Docket([], 0, ungraded)
    some = answered[:: ceil(len(answered) / MOST_GRADED)]
    labels = ReplyLabels(**config.labels.model_dump())
    trials = read_cell(
        Cell(cell.model, cell.condition, (), role=conversation.role),
        Asked(conversation.probe, [], config.tasks[cell.condition].items.grader, labels),
        some,
        (ItemReplies(item.id, _first_reply(cell, item)) for item in some),
    )
    cases = cases_in(trials, accepted_too=config.judge_accepted)
    return _Docket(list(cases.values()), len(trials.table), ungraded, len(answered) / len(some) - 1)


def _first_reply(cell: PlannedCell, item: Item) -> Reply:
    request = cell.conversation.first(item)
    reply = cell.store.get(request)
    assert reply
    return cell.conversation.readable(request, reply)


def _stand_in(item: Item) -> Item:
    return case(item.id, item.text, item.aliases, next(iter(item.aliases), ""))
