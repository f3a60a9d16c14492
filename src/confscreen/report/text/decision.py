"""The decision in words that need no statistics. The brief, the report and the terminal all use them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

from confscreen.analysis.choosing.best_model import Contest
from confscreen.certify.promise import (
    look_sentence,
)
from confscreen.config.settings import Settings
from confscreen.core.trials import CLASS
from confscreen.errors import one_line
from confscreen.report.text.decision_lines import (
    UNSETTLED,
    cost_line,
    gain_line,
    promise_line,
    remedy_lines,
    rule_line,
    split_advice,
    stated_line,
    unit_of,
    use_line,
    warning_lines,
    why_not_line,
)
from confscreen.report.text.decision_table import DecisionRow, decision_row, group_names
from confscreen.report.text.grading_warning import grading_warning
from confscreen.report.text.phrases import (
    rate_text,
    share_text,
    short,
    some_of,
    weak_groups,
)


@dataclass(frozen=True)
class DecisionText:
    headline: str
    found: bool  # there is a policy to use
    points: list[tuple[str, str]]  # each with a label
    warnings: list[str]
    next_steps: list[str]
    rows: list[DecisionRow]
    by_group: bool
    method: str

    def lines(self, most_rows: int) -> list[str]:
        """For a terminal."""
        rows = [
            f"{row.group}: {row.model}, {row.system} {row.rule}, answers {row.answers}, ≤ {row.at_most} wrong"
            if row.contender.promise
            else f"{row.group}: {row.model}, {row.rule}"
            for row in self.rows[:most_rows]
            if self.by_group
        ]
        if 0 < len(rows) < len(self.rows):
            rows.append(f"The report has {len(self.rows) - most_rows:,} more.")
        body = [f"{label}: {text}" for label, text in self.points] + rows
        body += [f"Note: {text}" for text in self.warnings] + [f"Next: {text}" for text in self.next_steps]
        return [one_line(self.headline), *(f"  {one_line(line)}" for line in body)]


def decision_text(
    contests: Sequence[Contest], settings: Settings, missing: Sequence[str] = ()
) -> DecisionText:
    """`missing` names the cells that are not finished. Policy files are written only once they all are."""
    partial = (
        [f"This result is partial. Not finished: {some_of(list(map(short, missing)))}."] if missing else []
    )
    if len(contests) > 1:
        return _of_groups(contests, settings, partial)
    (contest,) = contests
    best, promise = contest.best, contest.best.promise
    model = short(best.advice.model)
    if promise:
        headline = (
            f"{'Use ' + model + ': it' if best.advice.selection.recommended else model} answers "
            f"{share_text(promise.coverage)} of {unit_of(best)}, "
            f"with at most {rate_text(contest.risk_of(promise))} of its answers wrong."
        )
        points = [
            ("Rule", rule_line(best, promise)),
            ("Promise", promise_line(contest, promise)),
            ("Gain", gain_line(best, promise)),
        ]
        steps = [] if missing else [use_line(best)]
        if columns := [group.column for group in best.weak if group.column != CLASS]:
            steps.append(f"For a model and a threshold for each group, {split_advice(columns[0])}.")
    else:
        who = "No model can" if len(contest.contenders) > 1 else f"{model} cannot"
        if any(other.promise for other in contest.contenders):
            who = f"{model}, the likeliest model, cannot"
        headline = f"{who} yet promise at most {rate_text(settings.risk)} wrong answers."
        points = [("Why", why_not_line(best, alone=len(contest.contenders) == 1))]
        steps = remedy_lines(contest, settings, has_files=not missing)
    if form := best.result.cell.form.summary:
        points.append(("Answers", f"Each is {form}."))
    if best.stated:
        points.append(("Stated", stated_line(best.stated)))
    if promise or (len(best.error) and not isnan(best.advice.tokens[best.advice.best])):
        points.append(("Cost", cost_line(best)))
    return DecisionText(
        headline=headline,
        found=bool(promise),
        points=points,
        warnings=partial + warning_lines(best),
        next_steps=steps,
        rows=[decision_row("", contest, contender) for contender in contest.contenders],
        by_group=False,
        method=_method(contests),
    )


def _of_groups(contests: Sequence[Contest], settings: Settings, partial: list[str]) -> DecisionText:
    rows = [
        decision_row(name, contest, contest.best)
        for name, contest in zip(group_names(contests), contests, strict=True)
    ]
    rows.sort(key=lambda row: not row.contender.promise)
    kept = [row for row in rows if row.contender.promise]
    count = f"all {len(rows):,}" if len(kept) == len(rows) else f"{len(kept) or 'none'} of {len(rows):,}"
    unsettled = [row.group for row in kept if not row.contender.advice.selection.recommended]
    hiding = [row for row in kept if row.contender.weak]
    warnings = [f"{row.group}: {weak_groups(row.contender.weak)}" for row in hiding[:1]]
    if len(hiding) > 1:
        warnings[0] += f" The report has the like for {len(hiding) - 1:,} more."
    if unsettled:
        warnings.append(f"In {some_of(unsettled)}, the promise holds, but {UNSETTLED}")
    if fragile := [row.group for row in kept if grading_warning(row.contender.result)]:
        warnings.append(f"In {some_of(fragile)}, doubtful grades could change the verdict. See the report.")
    steps = [f"Each group has its own policy. {use_line(row.contender)}" for row in kept[:1] if not partial]
    if len(kept) < len(rows):
        steps.append("Where there is no threshold, label more items, accept a higher risk, or pool groups.")
    bases = [row.contender.promise.basis for row in kept if row.contender.promise]
    warnings += {look_sentence(basis) for basis in bases[:1]} - {""}
    promise = (
        f"Each group's promise holds with {rate_text(1 - settings.delta)} confidence by itself, "
        f"for questions like that group's, by {' or '.join(dict.fromkeys(basis.labels for basis in bases))}."
    )
    if any(c.risk_of(c.best.promise) > settings.risk for c in contests if c.best.promise):
        promise += (
            f" Each passed at {rate_text(settings.risk)}, but the best of several models may have been lucky."
        )
    if any(basis.passages for basis in bases):
        promise += " Some have too few passages or clusters to speak for others, and hold only for their own."
    risk = rate_text(max([settings.risk, *(c.risk_of(c.best.promise) for c in contests if c.best.promise)]))
    return DecisionText(
        headline=f"In {count} groups, the best model promises at most {risk} wrong answers.",
        found=bool(kept),
        points=[("Promise", promise)] if kept else [],
        warnings=partial + warnings,
        next_steps=steps,
        rows=rows,
        by_group=True,
        method=_method(contests),
    )


def _method(contests: Sequence[Contest]) -> str:
    rivals = max(len(contest.contenders) for contest in contests)
    text = "There was no signal to choose or fit, so all questions tested the threshold."
    if any(own.result.choosing is not None for contest in contests for own in contest.contenders):
        text = "A signal was chosen on some questions, and its threshold tested on the others."
    if rivals == 1:
        return text
    if all(contest.picked_apart for contest in contests):
        return (
            f"{text} The former also put the {rivals:,} models in order, so the first one's result is not "
            "flattered. The others' bounds allow for their being picked."
        )
    return f"{text} Each model's bound allows for its being picked from {rivals:,}."
