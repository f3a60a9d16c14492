"""`confscreen check`: whether a policy's promise holds on newly labelled trials."""

import sys
from argparse import Namespace
from dataclasses import asdict

from confscreen.certify.recheck import Standing
from confscreen.config.items_and_imports import Import
from confscreen.core.json_and_csv import json_text
from confscreen.errors import one_line
from confscreen.policy.checking import Checked, check_policy
from confscreen.policy.deciding import Policy

EXIT_STATUS = {Standing.HOLDS: 0, Standing.BROKEN: 1, Standing.TOO_FEW: 3}
HEADINGS = {Standing.HOLDS: "Holds", Standing.BROKEN: "Broken", Standing.TOO_FEW: "Too few to say"}


def execute(options: Namespace) -> int:
    policy = Policy.load(options.policy, risk=options.risk)
    checked = check_policy(policy, Import(**{name: getattr(options, name) for name in Import.model_fields}))
    if options.format == "json":
        fields = asdict(checked)
        sys.stdout.write(json_text(fields.pop("result") | fields))
    else:
        print("\n".join(map(one_line, _lines(policy, checked))))
    return EXIT_STATUS[checked.result.standing]


def _lines(policy: Policy, checked: Checked) -> list[str]:
    result, heading = checked.result, HEADINGS[checked.result.standing]
    if not result.answered:
        lines = [f"{heading}: the policy answers none of the labelled items, among {result.n:,}."]
    else:
        broken = result.standing is Standing.BROKEN
        bound = f"at least {result.error_low:.1%}" if broken else f"at most {result.error_high:.1%}"
        lines = [
            f"{heading}: {round(result.wrong):,} of {round(result.answered):,} answers are wrong "
            f"({result.error:.1%}), against a promise of at most {100 * result.risk:g}%.",
            f"With {100 * (1 - result.delta):g}% confidence, the true error rate is {bound}.",
            f"It answers {result.coverage:.1%} of {result.n:,} items of "
            f"{checked.model} / {checked.condition}, and answered {policy.coverage:.1%} in its study.",
        ]
    if checked.unlabelled:
        lines.append(f"Left out: {checked.unlabelled:,} answers with no label.")
    if checked.learnt:
        lines.append(f"Left out: {checked.learnt:,} trials of questions that the policy was fitted on.")
    return lines
