"""`confscreen check`: whether new rows are like a policy's own, and whether its promise holds on them."""

import sys
from argparse import Namespace
from dataclasses import asdict

from confscreen.api.loading import import_of
from confscreen.certify.promise import UNLABELLED
from confscreen.certify.recheck import Standing
from confscreen.core.json_and_csv import json_text
from confscreen.errors import one_line
from confscreen.policy.checking.outcome import Checked, check_policy
from confscreen.policy.deciding import Policy
from confscreen.policy.traffic.watching import NO_SHIFT, NOT_WATCHED, alarm_sentence

SHIFTED = "shifted"
EXIT_STATUS = {Standing.HOLDS: 0, Standing.BROKEN: 1, Standing.TOO_FEW: 3, SHIFTED: 4}
HEADINGS = {Standing.HOLDS: "Holds", Standing.BROKEN: "Broken", Standing.TOO_FEW: "Too few to say"}
AFTER_A_SHIFT = {
    Standing.HOLDS: "The labels show no harm so far, but they are no new certificate. Make the policy again.",
    Standing.BROKEN: "Make the policy again, on rows like these.",
    Standing.TOO_FEW: "Label a sample to learn the error rate, and make the policy again on rows like these.",
}


def execute(options: Namespace) -> int:
    policy = Policy.load(options.policy, risk=options.risk)
    checked = check_policy(
        policy, [import_of(path, vars(options)) for path in options.files], options.reviewed
    )
    if options.format == "json":
        sys.stdout.write(json_text(_fields(checked)))
    else:
        unlabelled = "random" if options.reviewed else options.unlabelled
        print("\n".join(map(one_line, _lines(policy, checked, unlabelled))))
    return EXIT_STATUS[_standing(checked)]


def _standing(checked: Checked) -> str:
    """Errors that were seen say more than a shift, and a shift more than errors that were not."""
    by_labels = checked.result.standing
    return SHIFTED if checked.gap and by_labels is not Standing.BROKEN else by_labels


def _fields(checked: Checked) -> object:
    fields = asdict(checked)
    return (
        fields.pop("result")
        | fields
        | {
            "standing": _standing(checked),
            "by_labels": checked.result.standing if checked.labelled else None,
            "risk": None if checked.gap else checked.result.risk,
        }
    )


def _lines(policy: Policy, checked: Checked, unlabelled: str | None) -> list[str]:
    result, shift = checked.result, checked.shift
    labels = _by_labels(checked) if checked.labelled else _without_labels(checked)
    if not checked.gap:
        lines = [f"{HEADINGS[result.standing]}: {labels}"]
    elif result.standing is Standing.BROKEN:
        lines = [f"Broken: {labels}", alarm_sentence(checked.gap)]
    else:
        lines = [f"Shifted. {alarm_sentence(checked.gap)}", labels[0].upper() + labels[1:]]
    if result.n and (result.answered or not checked.labelled):
        lines.append(
            f"It answers {result.coverage:.1%} of {result.n:,} rows of "
            f"{checked.model} / {checked.condition}, and answered {policy.coverage:.1%} in its study."
        )
    if result.unlabelled and checked.labelled and unlabelled == "random":
        lines.append(f"Left out: {result.unlabelled:,} answers with no label.")
    elif result.unlabelled and checked.labelled:
        lines.append(f"{result.unlabelled:,} {UNLABELLED}")
    if checked.after_sheets:
        lines.append(
            f"The labels say nothing of the last {checked.after_sheets:,} rows, which came after the sheets "
            "were drawn."
        )
    if checked.learnt:
        lines.append(f"Left out: {checked.learnt:,} rows that made the policy.")
    if shift and shift.answered_only:
        lines.append("The policy answers every row, so they were compared with the study's answers alone.")
    if checked.gap:
        lines.append(AFTER_A_SHIFT[result.standing])
    else:
        lines.append(NO_SHIFT if shift else NOT_WATCHED)
    if policy.saved.rows is None:
        lines.append(
            "This policy is of format 1, which does not know the rows that made it. Give only new ones."
        )
    return lines


def _without_labels(checked: Checked) -> str:
    return f"no labels were found for the {checked.result.n:,} rows. Fill in a column `correct`, or name it."


def _by_labels(checked: Checked) -> str:
    result = checked.result
    if not result.answered:
        return f"the policy answers no labelled row, among {result.n:,} new ones."
    ruled_out = f"over {result.error_high:.1%}"
    if result.standing is Standing.BROKEN:
        ruled_out = f"under {result.error_low:.1%}"
    promise = "" if checked.gap else f", against a promise of at most {100 * result.risk:g}%"
    return (
        f"{round(result.wrong):,} of {round(result.answered):,} answers are wrong ({result.error:.1%})"
        f"{promise}. That rules out an error rate {ruled_out}, with {100 * (1 - result.delta):g}% confidence."
    )
