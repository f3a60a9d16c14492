"""The lines of a decision: its rule, promise, gain, cost, warnings and next steps."""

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
from confscreen.policy.records import needed, output_roles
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


def unit_of(best: Contender) -> str:
    return "fields" if best.result.cell.form.fields else "questions"


def rule_line(best: Contender, promise: Abstention) -> str:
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


def promise_line(contest: Contest, promise: Abstention) -> str:
    risk, sample = contest.risk_of(promise), contest.best.rows.sampled is not None
    wrong = "of those with a label were wrong" if sample else "of those wrongly"
    text = (
        f"It promises {promise_sentence(risk, promise.delta, promise.basis)}. "
        f"Of {promise.n:,} test {unit_of(contest.best)} it answered {promise.n_answered:,}, "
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


def gain_line(best: Contender, promise: Abstention) -> str:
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


def stated_line(stated: SignalResult) -> str:
    screen = stated.screen
    meaning, area = STATED_VERDICTS[screen.verdict], number(screen.auroc2.value, 2)
    return f"The model's stated confidence {meaning} ({screen.verdict}, AUROC2 {area})."


def cost_line(best: Contender) -> str:
    tokens = best.advice.tokens[best.advice.best]
    if isnan(tokens):
        return "Not known, since these results have no token counts."
    replies = "over several replies" if best.result.signal.follow_ups else "in one reply"
    cost = 1000 * money_cost(best.result)
    bill = f"take about {rounded(1000 * tokens)} tokens" if isnan(cost) else f"cost about {money(cost)}"
    # One reply serves all of a document's fields, each of which is a decision.
    one, many = ("document", "documents") if best.result.cell.form.fields else ("question", "decisions")
    return f"About {tokens:,.0f} tokens a {one}, {replies}, with the prompt counted. 1,000 {many} {bill}."


def why_not_line(best: Contender, *, alone: bool) -> str:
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
        f"test {unit_of(best)} with {best.error[lowest]:.0%} wrong"
    )
    close = ", but that could be luck" if len(within) else ""
    error = advice.menu.error_without_abstaining
    overall = "" if isnan(error) else f"Without abstaining, {error:.0%} of its answers are wrong."
    return f"{start} {seen}{close}. {overall}".strip()


def remedy_lines(contest: Contest, settings: Settings, *, has_files: bool) -> list[str]:
    best, menu, steps = contest.best, contest.best.advice.menu, []
    offer = menu.offers[0] if menu and menu.offers else None
    if offer and contest.risk_of(offer) <= max(MOST_ADVISED, 2 * settings.risk):
        use = f" Load {_file(best)} with risk {offer.risk:g}." if has_files else ""
        steps.append(
            f"Accept more risk: {short(best.advice.model)} can answer {share_text(offer.coverage)} "
            f"of {unit_of(best)} with at most {rate_text(contest.risk_of(offer))} wrong.{use} "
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


def use_line(best: Contender) -> str:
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


def split_advice(column: str) -> str:
    return f"split the results with `--by {short(column)}`, or `by` in a study's config"


def warning_lines(best: Contender) -> list[str]:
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
                f"The test {unit_of(best)} count as {asked.n_clusters:,} clusters, so the test is stricter."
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
