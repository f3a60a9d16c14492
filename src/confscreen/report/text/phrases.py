"""Names, shares and thresholds, as the decision words them."""

from collections.abc import Sequence
from math import floor

from confscreen.analysis.choosing.best_model import Contender
from confscreen.analysis.weak_groups import WeakGroup
from confscreen.certify.promise import Abstention
from confscreen.core.trials import CLASS
from confscreen.errors import one_line

LONGEST_NAME = 40
MOST_NAMED = 3


def weak_groups(weak: Sequence[WeakGroup]) -> str:
    """Empty if there is none."""
    named = [
        f"{f'the answer “{short(group.value)}”' if group.column == CLASS else short(group.value)} "
        f"({group.error:.0%} wrong of {group.answered:,} answered)"
        for group in weak
    ]
    return (
        f"The promise is for all questions together. It clearly fails in {some_of(named)}." if named else ""
    )


def threshold_text(promise: Abstention) -> str:
    return f"{'≤' if promise.lower_is_surer else '≥'} {promise.label}"


def short(name: str) -> str:
    """The end is kept, since it often tells names apart."""
    name, half = one_line(name), LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def has_no_prompt(best: Contender) -> bool:
    """A file's condition is worth naming only if the file has several."""
    return (
        bool(best.result.cell.origin)
        and len({condition for condition, _ in best.advice.signals.values()}) == 1
    )


def system_text(best: Contender) -> str:
    return short(best.result.signal.name if has_no_prompt(best) else best.advice.best)


def some_of(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def share_text(share: float) -> str:
    """Rounded down, so that only all is 100%."""
    return "under 1%" if 0 < share < 0.01 else f"{floor(round(100 * share, 6))}%"


def rate_text(rate: float) -> str:
    return f"{100 * rate:g}%"
