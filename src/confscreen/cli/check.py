"""`confscreen check`: whether a policy's promise holds on newly labelled trials."""

import sys
from argparse import Namespace
from dataclasses import asdict

from confscreen.api.loading import import_of
from confscreen.certify.promise import UNLABELLED
from confscreen.certify.recheck import Standing
from confscreen.core.json_and_csv import json_text
from confscreen.errors import one_line
from confscreen.policy.checking import Checked, check_policy
from confscreen.policy.deciding import Policy

EXIT_STATUS = {Standing.HOLDS: 0, Standing.BROKEN: 1, Standing.TOO_FEW: 3}
HEADINGS = {Standing.HOLDS: "Holds", Standing.BROKEN: "Broken", Standing.TOO_FEW: "Too few to say"}


def execute(options: Namespace) -> int:
    policy = Policy.load(options.policy, risk=options.risk)
    checked = check_policy(
        policy, [import_of(path, vars(options)) for path in options.files], options.reviewed
    )
    if options.format == "json":
        fields = asdict(checked)
        sys.stdout.write(json_text(fields.pop("result") | fields))
    else:
        print(
            "\n".join(
                map(one_line, _lines(policy, checked, "random" if options.reviewed else options.unlabelled))
            )
        )
    return EXIT_STATUS[checked.result.standing]


def _lines(policy: Policy, checked: Checked, unlabelled: str | None) -> list[str]:
    result, heading = checked.result, HEADINGS[checked.result.standing]
    if not result.answered:
        lines = [f"{heading}: the policy answers no labelled row, among {result.n:,} new ones."]
    else:
        ruled_out = f"over {result.error_high:.1%}"
        if result.standing is Standing.BROKEN:
            ruled_out = f"under {result.error_low:.1%}"
        lines = [
            f"{heading}: {round(result.wrong):,} of {round(result.answered):,} answers are wrong "
            f"({result.error:.1%}), against a promise of at most {100 * result.risk:g}%. "
            f"That rules out an error rate {ruled_out}, with {100 * (1 - result.delta):g}% confidence.",
            f"It answers {result.coverage:.1%} of {result.n:,} rows of "
            f"{checked.model} / {checked.condition}, and answered {policy.coverage:.1%} in its study.",
        ]
    if result.unlabelled and unlabelled == "random":
        lines.append(f"Left out: {result.unlabelled:,} answers with no label.")
    elif result.unlabelled:
        lines.append(f"{result.unlabelled:,} {UNLABELLED}")
    if checked.learnt:
        lines.append(f"Left out: {checked.learnt:,} rows that made the policy.")
    if policy.saved.rows is None:
        lines.append(
            "This policy is of format 1, which does not know the rows that made it. Give only new ones."
        )
    return lines
