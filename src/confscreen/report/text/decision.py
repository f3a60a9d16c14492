"""The decision in words that need no statistics. The brief, the report and the terminal all use them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np

from confscreen.analysis.choosing.best_model import Contender, Contest
from confscreen.analysis.cost import money_cost
from confscreen.analysis.results import SignalResult
from confscreen.analysis.weak_groups import failing_groups
from confscreen.certify.promise import (
    Abstention,
    blank_sentence,
    differing_sentence,
    look_sentence,
    promise_sentence,
)
from confscreen.config.settings import Settings
from confscreen.core.trials import CLASS
from confscreen.errors import one_line
from confscreen.policy.records import needed, output_roles
from confscreen.report.text.decision_table import DecisionRow, decision_row, group_names
from confscreen.report.text.grading_warning import grading_warning
from confscreen.report.text.numbers import money, number, rounded
from confscreen.report.text.phrases import (
    has_no_prompt,
    rate_text,
    share_text,
    short,
    some_of,
    system_text,
    weak_groups,
)
from confscreen.signals.combined import COMBINED
from confscreen.stats.terms import Kind, Verdict

MOST_ADVISED = 0.3  # a risk over this, and over twice the asked one, is no way out
MANY_CUT = 0.05  # the share of trials from which the decision names those that were cut
STATED_VERDICTS = {
    Verdict.INTERPRET: "tells right answers from wrong",
    Verdict.CAUTION: "is not shown to be usable",
    Verdict.STOP: "is of no use",
}
UNSETTLED = "the screen has not settled whether the signal tells right answers from wrong."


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
            f"{share_text(promise.coverage)} of {_counted(best)}, "
            f"with at most {rate_text(contest.risk_of(promise))} of its answers wrong."
        )
        points = [
            ("Rule", _rule(best, promise)),
            ("Promise", _promise(contest, promise)),
            ("Gain", _gain(best, promise)),
        ]
        steps = [] if missing else [_deploy(best)]
        if columns := [group.column for group in best.weak if group.column != CLASS]:
            steps.append(f"For a model and a threshold for each group, {_split_by(columns[0])}.")
    else:
        who = "No model can" if len(contest.contenders) > 1 else f"{model} cannot"
        if any(other.promise for other in contest.contenders):
            who = f"{model}, the likeliest model, cannot"
        headline = f"{who} yet promise at most {rate_text(settings.risk)} wrong answers."
        points = [("Why", _why_not(best, alone=len(contest.contenders) == 1))]
        steps = _remedies(contest, settings, has_files=not missing)
    if form := best.result.cell.form.summary:
        points.append(("Answers", f"Each is {form}."))
    if best.stated:
        points.append(("Stated", _stated(best.stated)))
    if promise or (len(best.error) and not isnan(best.advice.tokens[best.advice.best])):
        points.append(("Cost", _cost(best)))
    return DecisionText(
        headline=headline,
        found=bool(promise),
        points=points,
        warnings=partial + _warnings(best),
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
    steps = [f"Each group has its own policy. {_deploy(row.contender)}" for row in kept[:1] if not partial]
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


def _counted(best: Contender) -> str:
    return "fields" if best.result.cell.form.fields else "questions"


def _rule(best: Contender, promise: Abstention) -> str:
    result = best.result
    prompt = "" if has_no_prompt(best) else f"Ask with the prompt {short(result.cell.condition)}. "
    if promise.answers_all and result.gated.withheld:
        rule = (
            "No abstention is needed."
            if promise.coverage == 1
            else "Abstain only where there is no confidence or no answer."
        )
        return prompt + rule
    meaning = f" ({result.signal.meaning})" if result.signal.meaning else ""
    if inputs := _inputs(result):
        meaning = f" (a probability fitted from {', '.join(map(short, inputs))})"
    limit = f"{promise.label} or {'less' if promise.lower_is_surer else 'more'}"
    if result.signal.kind is Kind.BINARY and promise.threshold == 1:
        limit = "the surer of its two values"
    elif (labels := result.signal.units.labels) and result.signal.kind is Kind.RATING:
        limit = f"{short(labels[int(promise.label) - 1])} or higher"
    return (
        f"{prompt}Take the answer when the signal {short(result.signal.name)}{meaning} "
        f"is {limit}. "
        f"Otherwise abstain{', which no test question needed' if promise.coverage == 1 else ''}."
    )


def _inputs(result: SignalResult) -> list[str]:
    """Of `combined`, by the names that the user knows."""
    fit = result.fit.combination
    if result.signal.name != COMBINED or not fit:
        return []
    names = {signal.column: signal.file_column or signal.name for signal in result.cell.signals}
    known = list(dict.fromkeys(names.get(column, "token statistics") for column in fit.columns))
    if fit.classes is not None:
        known.append(result.cell.answer_column or "predicted class")
    return [*known, "hidden states"] if fit.probe else known


def _promise(contest: Contest, promise: Abstention) -> str:
    risk, sample = contest.risk_of(promise), contest.best.rows.sampled is not None
    wrong = "of those with a label were wrong" if sample else "of those wrongly"
    text = (
        f"It promises {promise_sentence(risk, promise.delta, promise.basis)}. "
        f"Of {promise.n:,} test {_counted(contest.best)} it answered {promise.n_answered:,}, "
        f"and {promise.error:.1%} {wrong}."
    )
    if risk > promise.risk:
        rivals = len(contest.contenders)
        text += (
            f" By itself it passed at {rate_text(promise.risk)}, but the best of {rivals:,} may have been "
            f"lucky. For {rate_text(promise.risk)} whichever you pick, "
            f"set delta to {promise.delta / rivals:.2g}."
        )
    return text


def _gain(best: Contender, promise: Abstention) -> str:
    assert best.advice.menu
    error = best.advice.menu.error_without_abstaining
    if isnan(error):  # the people's sample is of the surest rows alone
        screen = best.result.screen
        return (
            f"Without abstaining, {1 - screen.accuracy:.0%} are wrong, by {screen.n:,} other labels."
            if screen.n
            else "Not known."
        )
    text = f"Without abstaining, {error:.1%} of its answers are wrong"
    return f"{text}, which is within the risk already." if error <= promise.risk else f"{text}."


def _stated(stated: SignalResult) -> str:
    screen = stated.screen
    meaning, area = STATED_VERDICTS[screen.verdict], number(screen.auroc2.value, 2)
    return f"The model's stated confidence {meaning} ({screen.verdict}, AUROC2 {area})."


def _cost(best: Contender) -> str:
    tokens = best.advice.tokens[best.advice.best]
    if isnan(tokens):
        return "Not known, since these results have no token counts."
    replies = "over several replies" if best.result.signal.follow_ups else "in one reply"
    cost = 1000 * money_cost(best.result)
    bill = f"take about {rounded(1000 * tokens)} tokens" if isnan(cost) else f"cost about {money(cost)}"
    # One reply serves all of a document's fields, each of which is a decision.
    one, many = ("document", "documents") if best.result.cell.form.fields else ("question", "decisions")
    return f"About {tokens:,.0f} tokens a {one}, {replies}, with the prompt counted. 1,000 {many} {bill}."


def _why_not(best: Contender, *, alone: bool) -> str:
    advice, result = best.advice, best.result
    system = f"{short(advice.model)} with {system_text(best)}"
    start = f"Its best signal is {system_text(best)}." if alone else f"The best is {system}."
    if alone and len(advice.signals) == 1:
        start = ""
    if not advice.menu:
        reason = result.screen.reason if result.screen.verdict is Verdict.STOP else "It fails the screen."
        return (
            f"{start} On the test questions, the signal gives no sound basis for abstaining. {reason}".strip()
        )
    if not len(best.error):
        few = "Too few test questions have both a graded answer and a value of the signal."
        return f"{start} {few if result.screen.n else result.screen.reason}".strip()
    within = (best.error <= advice.menu.asked.risk).nonzero()[0]
    lowest = within[-1] if len(within) else best.error.argmin()
    seen = (
        f"At best it answered {share_text(best.coverage[lowest])} of the {advice.menu.asked.n:,} "
        f"test {_counted(best)} with {best.error[lowest]:.0%} wrong"
    )
    close = ", but that could be luck" if len(within) else ""
    error = advice.menu.error_without_abstaining
    overall = "" if isnan(error) else f"Without abstaining, {error:.0%} of its answers are wrong."
    return f"{start} {seen}{close}. {overall}".strip()


def _remedies(contest: Contest, settings: Settings, *, has_files: bool) -> list[str]:
    best, menu, steps = contest.best, contest.best.advice.menu, []
    offer = menu.offers[0] if menu and menu.offers else None
    if offer and contest.risk_of(offer) <= max(MOST_ADVISED, 2 * settings.risk):
        use = f" Load {_file(best)} with risk {offer.risk:g}." if has_files else ""
        steps.append(
            f"Accept more risk: {short(best.advice.model)} can answer {share_text(offer.coverage)} "
            f"of {_counted(best)} with at most {rate_text(contest.risk_of(offer))} wrong.{use} "
            f"{weak_groups(failing_groups(best.result, offer))}".strip()
        )
    if menu and menu.asked.n_unlabelled:
        steps.insert(0, "Settle the blank labels first.")
    elif menu and menu.more_items:
        steps.append(
            f"Label about {menu.more_items:,} more items, and {rate_text(settings.risk)} may be in reach."
        )
    elif not len(best.error) and best.result.screen.next_step:
        steps.append(best.result.screen.next_step)
    elif menu and not len(best.error):
        steps.append("Label more items.")
    else:
        steps.append("Try a more accurate model or another signal. More items alone may not help.")
    if others := [short(other.advice.model) for other in contest.contenders if other.promise]:
        steps.append(
            f"{some_of(others)} passed, but one of many may pass by luck. To pick among all, "
            f"set delta to {settings.delta / len(contest.contenders):.2g}."
        )
    return steps


def _deploy(best: Contender) -> str:
    if best.result.cell.origin:
        inputs, signal = _inputs(best.result), best.result.signal
        outputs = None if signal.file_column else output_roles(best.result.cell)
        if outputs and (outputs.logprobs or outputs.probabilities):
            columns = [own.file_column for own in best.result.cell.signals if own.file_column in inputs]
            inputs = [*needed(outputs), *filter(None, columns)]
        given = f"a dict of each answer's {some_of(list(map(short, inputs)))}" if inputs else "each value"
        return f"Load {_file(best)} with `confscreen.Policy.load`, and give {given} to its `decide`."
    return f"Put new questions to {_file(best)} with `confscreen ask`."


def _file(best: Contender) -> str:
    return f"policies/{best.advice.policy}"


def _split_by(column: str) -> str:
    return f"split the results with `--by {short(column)}`, or `by` in a study's config"


def _warnings(best: Contender) -> list[str]:
    warnings = []
    if asked := best.advice.menu and best.advice.menu.asked:
        warnings = [
            look_sentence(asked.basis),
            blank_sentence(asked.n_unlabelled, asked.basis),
        ]
        if asked.labels_differ is not None:
            warnings.append(differing_sentence(asked.labels_differ))
        if asked.n_clusters < asked.n:
            warnings.append(
                f"The test {_counted(best)} count as {asked.n_clusters:,} clusters, so the test is stricter."
            )
    warnings.append(_cut_replies(best.result))
    if best.promise:
        warnings.insert(0, weak_groups(best.weak))
        if not (best.advice.selection.recommended or best.promise.answers_all):
            warnings.append(f"The promise holds, but {UNSETTLED}")
        if grading_warning(best.result):
            warnings.append("Grading errors could change this. See the report.")
    return list(filter(None, warnings))


def _cut_replies(result: SignalResult) -> str:
    """They are often the hardest, so the model looks more accurate than it is."""
    trials = result.all_trials
    cut = (trials.numbers("cut_off") == 1) & np.isnan(trials.numbers("correct"))
    if not (result.cell.was_asked and cut.sum() >= max(1, MANY_CUT * len(cut))):
        return ""
    return (
        f"{cut.sum():,} of {len(cut):,} trials were cut at the token limit before an answer, and are in no "
        "error rate here. They may be the hardest, and the policy abstains from such. Raise `max_tokens`."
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
