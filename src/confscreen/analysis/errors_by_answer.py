"""Where a cell's errors lie: in which predicted classes, and which classes are taken for which."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from confscreen.analysis.as_deployed import deployed_rows
from confscreen.analysis.results import SignalResult
from confscreen.analysis.weak_groups import failing_groups, least_sureness
from confscreen.certify.promise import Abstention
from confscreen.core.trials import CLASS, FIELD
from confscreen.reading.result import Status

MOST_CONFUSIONS = 10


@dataclass(frozen=True)
class Tally:
    """Of labelled trials."""

    name: str | None  # None for the answers that are no class
    given: int
    wrong: int
    passed: int  # by the threshold
    passed_wrong: int
    fails: bool  # the promise clearly does, here


@dataclass(frozen=True)
class Confusion:
    gold: str
    answer: str
    count: int


@dataclass(frozen=True)
class ErrorsByAnswer:
    tallies: list[Tally]  # the failing first, then by the answers that are passed on
    confusions: list[Confusion]
    never_given: list[str]


def errors_by_answer(result: SignalResult, rule: Abstention | None) -> ErrorsByAnswer:
    """`rule` is a threshold of the result's signal, if it has one."""
    trials = result.all_trials
    rows, names = deployed_rows(trials, result.signal), trials.table[CLASS].to_pylist()
    passed = rows.sureness >= (least_sureness(result.signal, rule) if rule else np.inf)
    counted = (np.array(names, dtype=object).astype(bool) | trials.has_status(Status.NO_CLASS)) & ~np.isnan(
        rows.correct
    )
    counts: dict[str | None, list[int]] = {}
    confusions: Counter[tuple[str, str]] = Counter()
    gold, answers, fields = (trials.table[name].to_pylist() for name in ("aliases", "answer", FIELD))
    for row in np.flatnonzero(counted).tolist():
        wrong = rows.correct[row] == 0
        own = counts.setdefault(names[row], [0, 0, 0, 0])
        for place, applies in enumerate((True, wrong, passed[row], passed[row] and wrong)):
            own[place] += bool(applies)
        if wrong and gold[row]:
            right = f"{fields[row]}: {gold[row][0]}" if fields[row] else gold[row][0]
            confusions[right, names[row] or answers[row] or ""] += 1
    failing = {group.value for group in failing_groups(result, rule) if group.column == CLASS}
    tallies = [Tally(name, a, b, c, d, name in failing) for name, (a, b, c, d) in counts.items()]
    commonest = sorted(confusions.items(), key=lambda pair: (-pair[1], pair[0]))[:MOST_CONFUSIONS]
    given = set(names)
    return ErrorsByAnswer(
        sorted(tallies, key=lambda tally: (not tally.fails, -tally.passed, -tally.wrong, tally.name or "")),
        [Confusion(*pair, count) for pair, count in commonest],
        [name for name in trials.cell.form.classes if name not in given],
    )
