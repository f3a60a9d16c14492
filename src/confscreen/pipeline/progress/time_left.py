"""How far a whole run is, and how long the rest will take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from confscreen.inference.collection.progress import ProgressNote

ASKING_RULES = ("collect_shard", "collect_replies")
JUDGING_RULE = "judge_answers"
FETCHING_RULES = ("prepare_model", "prepare_judge")


@dataclass
class Step:
    """One of Snakemake's jobs."""

    rule: str
    wildcards: Mapping[str, str]
    started: float | None = None
    ended: float | None = None
    notes: Sequence[ProgressNote] = ()

    @property
    def running(self) -> bool:
        return self.started is not None and self.ended is None

    @property
    def is_slow(self) -> bool:
        return self.rule in (*ASKING_RULES, JUDGING_RULE, *FETCHING_RULES)

    @property
    def doing(self) -> str:
        cell = "/".join(self.wildcards.get(part, "") for part in ("model", "condition"))
        if self.rule in FETCHING_RULES:
            return f"Getting {''.join(self.wildcards.values())} ready"
        if self.is_slow:
            return f"Judging {cell}" if self.rule == JUDGING_RULE else f"Asking {cell}"
        return "Reading the items" if self.rule in ("prepare_items", "list_questions") else "Analysing"


@dataclass(frozen=True)
class Demand:
    """What a run has to generate with one model."""

    replies: int
    billions: float | None = None


@dataclass(frozen=True)
class Outlook:
    stored: int
    replies: int  # those stored by this run, and those still to come
    seconds_left: float | None  # None until enough is done to tell


@dataclass(frozen=True)
class _Pace:
    stored: int
    to_store: int
    work_left: float  # in replies, counting those under way by the share that is written
    seconds_each: float | None
    billions: float | None


def outlook(steps: Sequence[Step], demands: Mapping[str, Demand], cores: int) -> Outlook:
    """A judge's work is known only cell by cell, so it counts from when each of its jobs begins."""
    by_model: dict[str, list[Step]] = {}
    for step in steps:
        if step.rule in ASKING_RULES:
            by_model.setdefault(step.wildcards["model"], []).append(step)
    paces = [_pace(own, demands.get(model, Demand(0))) for model, own in by_model.items()]
    paces.append(_pace([step for step in steps if step.rule == JUDGING_RULE], Demand(0)))
    asking = [pace.work_left * _seconds_each(pace, paces) for pace in paces if pace.work_left]
    at_once = max(1, sum(step.running and bool(step.notes) for step in steps))
    left = sum(asking) / at_once + _small_steps_left(steps) / cores
    known = left == left and by_model.keys() <= demands.keys()
    stored = sum(pace.stored for pace in paces)
    return Outlook(stored, stored + sum(pace.to_store for pace in paces), left if known else None)


def _pace(steps: Sequence[Step], demand: Demand) -> _Pace:
    notes = [note for step in steps for note in step.notes]
    stored, work = sum(note.stored for note in notes), sum(map(_work, notes))
    begun = sum(note.replies if step.running else note.stored for step in steps for note in step.notes)
    total = max(demand.replies, begun) if any(step.ended is None for step in steps) else 0
    timed = [note for note in notes if _work(note)]
    seconds_each = sum(note.seconds for note in timed) / work if timed else None
    return _Pace(stored, max(0, total - stored), max(0, total - work), seconds_each, demand.billions)


def _work(note: ProgressNote) -> float:
    return note.replies if note.stored == note.replies else (note.share or 0) * note.replies


def _seconds_each(pace: _Pace, paces: Iterable[_Pace]) -> float:
    """A model that has not begun is taken to be like the others, and slower in proportion to its size."""
    if pace.seconds_each is not None:
        return pace.seconds_each
    return _mean(
        other.seconds_each * (pace.billions / other.billions if pace.billions and other.billions else 1)
        for other in paces
        if other.seconds_each is not None
    )


def _small_steps_left(steps: Sequence[Step]) -> float:
    small = [step for step in steps if not step.is_slow]
    taken = [s.ended - s.started for s in small if s.started is not None and s.ended is not None]
    return (sum(step.ended is None for step in small) * _mean(taken)) if taken else 0


def _mean(values: Iterable[float]) -> float:
    known = list(values)
    return sum(known) / len(known) if known else float("nan")
