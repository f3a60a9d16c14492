"""`confscreen ask`: new questions, answered by a policy."""

import json
import sys
from argparse import Namespace
from dataclasses import replace

from confscreen.core.answer_form import ABSENT
from confscreen.core.items import Item, wording_hash
from confscreen.core.json_and_csv import Row, csv_text
from confscreen.core.trials import FIELD
from confscreen.errors import UserError, one_line
from confscreen.grading.graders import GRADERS, check_grading
from confscreen.ingest.answer_forms import read_bare
from confscreen.ingest.items.loading import HEADER_NAMES
from confscreen.ingest.results.columns.policy_decisions import POLICY_ID, WORDING
from confscreen.ingest.to_trials import grade_reading
from confscreen.policy.asking import as_table, items_to_ask
from confscreen.policy.deciding import Decision, Policy
from confscreen.tables.formats import read_table

AT_ONCE = 256  # questions; each lot is printed before the next is asked


def execute(options: Namespace) -> int:
    if (options.question is None) == (options.items is None):
        raise UserError("Give either one question in quotes, or --items FILE.")
    if options.grading:
        check_grading(options.grading)
    given = {name: getattr(options, name) for name in ("risk", "weights", "url", "api_key_env", "threads")}
    with Policy.load(options.policy, grading=options.grading, **given) as policy:
        prompting = policy.prompting
        table = (
            read_table(options.items, (*HEADER_NAMES, prompting.question or ""))
            if options.items
            else as_table([{"question": options.question}])
        )
        items = items_to_ask(prompting, policy.saved.form, table)
        trusted = prompting.grading in GRADERS and not prompting.judged
        labelled, has_options = any(item.aliases for item in items), any(item.options for item in items)
        grading = (options.grading or (prompting.grading if trusted else None)) if labelled else None
        terms = f"Promise: {policy.promise}." if policy.promise else f"No promise. {policy.saved.promise}"
        if policy.menu and not policy.promise:
            terms += f" {policy.other_risks}"
        print(one_line(terms), file=sys.stderr)
        lots = (items[start : start + AT_ONCE] for start in range(0, len(items), AT_ONCE))
        decided = (pair for lot in lots for whole in policy.decisions(lot) for pair in _by_field(*whole))
        for count, (item, decision) in enumerate(decided):
            if options.format == "text":
                text = _line(item, decision, numbered=bool(options.items))
            else:
                row = _row(policy, item, decision, grading, has_options)
                text = _record(row, options.format, header=not count)
            print(text, end="", flush=True)
    return 0


def _by_field(item: Item, decision: Decision) -> list[tuple[Item, Decision]]:
    """Each field is a line of its own, as it is a trial of its own."""
    fields = [
        replace(own, answer=own.answer or (None if own.value is None else ABSENT), reply=decision.reply)
        for own in decision.fields.values()
    ]
    return list(zip(item.parts, fields or [decision], strict=True))


def _row(policy: Policy, item: Item, decision: Decision, grading: str | None, has_options: bool) -> Row:
    row: Row = {"id": item.id, "question": item.transcript, **({FIELD: item.part.name} if item.part else {})}
    row |= {name: value for name, value in vars(decision).items() if name != "fields"}
    row |= {"risk": policy.risk if policy.promise else None, POLICY_ID: policy.saved.identity}
    row[WORDING] = wording_hash(item.wording)
    if has_options:
        row["options"] = list(item.options)
    if grading:
        given = decision.answer if decision.value is not None else None
        graded = grade_reading(item, read_bare(given, item.form), grading) if given else None
        row["correct"] = graded and graded.correct
    return row


def _record(row: Row, style: str, *, header: bool) -> str:
    if style == "json":
        return json.dumps(row) + "\n"
    return csv_text([row]) if header else csv_text([row]).partition("\n")[2]


def _line(item: Item, decision: Decision, *, numbered: bool) -> str:
    chance = ""
    if (p := decision.p_correct) is not None:  # rounding must not make it a certainty
        chance = f" (probability of being right: {'over 0.99' if p > 0.99 else format(p, '.2f')})"
    said = f"{decision.answer}{chance}"
    if decision.abstain:
        said = f"Abstain: {decision.reason}." + (f" The model said: {said}" if decision.answer else "")
    name = item.id if numbered else item.part and item.part.name
    return one_line(f"{name}: {said}" if name else said) + "\n"
