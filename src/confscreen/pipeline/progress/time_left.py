"""How far a whole run is, and how long the rest will take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan

from confscreen.core.model_roles import FIRST_FEW
from confscreen.inference.collection.progress import ProgressNote

ASKING_RULES = ("collect_shard", "collect_replies", "collect_step_shard", "collect_step")
JUDGING_RULES = ("judge_answers", "judge_step")
READING_RULES = ("prepare_items", "prepare_step", "list_questions")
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
        return self.rule in (*ASKING_RULES, *JUDGING_RULES, *FETCHING_RULES)

    @property
    def doing(self) -> str:
        cell = "/".join(self.wildcards.get(part, "") for part in ("model", "condition"))
        if self.rule in FETCHING_RULES:
            return f"Getting {''.join(self.wildcards.values())} ready"
        if self.is_slow:
            return f"Judging {cell}" if self.rule in JUDGING_RULES else f"Asking {cell}"
        return "Reading the items" if self.rule in READING_RULES else "Analysing"


@dataclass(frozen=True)
class Outlook:
    stored: int
    replies: int  # those stored by this run, and about how many are still to come
    seconds_left: float | None  # None until enough is done to tell


def outlook(steps: Sequence[Step], cores: int) -> Outlook:
    """A cell that has not begun is taken to be like its model's others, or else like all that have begun."""
    asking = [step for step in steps if step.rule in (*ASKING_RULES, *JUDGING_RULES)]
    by_model: dict[tuple[str, str], list[Step]] = {}
    for step in asking:
        by_model.setdefault((step.rule, step.wildcards["model"]), []).append(step)
    replies = stored = sum(note.stored for step in asking for note in step.notes)
    left, overall = 0.0, _pace(asking)
    for own in by_model.values():
        size, seconds_each = _pace(own) if any(_work(step.notes) for step in own) else overall
        for step in (step for step in own if step.ended is None):
            total = sum(note.replies for note in step.notes) if step.notes else size
            replies += round(total) - sum(note.stored for note in step.notes)
            left += (total - _work(step.notes)) * seconds_each
    small = [step for step in steps if not step.is_slow]
    taken = [s.ended - s.started for s in small if s.started is not None and s.ended is not None]
    left /= max(1, sum(step.running for step in asking))
    left += (len(small) - len(taken)) * sum(taken) / max(len(taken), 1) / cores
    return Outlook(stored, replies, None if isnan(left) else left)


def _pace(steps: Sequence[Step]) -> tuple[float, float]:
    """The replies of a step, and the seconds of a reply, among those that have begun."""
    notes = [note for step in steps for note in step.notes]
    paced = [note for note in notes if note.replies > FIRST_FEW]  # those few are slow for want of a batch
    begun = sum(bool(step.notes) or step.ended is not None for step in steps)
    seconds, work = sum(note.seconds for note in paced), _work(paced)
    return sum(note.replies for note in notes) / max(begun, 1), seconds / work if work else nan


def _work(notes: Sequence[ProgressNote]) -> float:
    """In replies, counting those under way by the share that is written."""
    return sum(n.replies if n.stored == n.replies else (n.share or 0) * n.replies for n in notes)
