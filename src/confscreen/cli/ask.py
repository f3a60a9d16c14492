"""`confscreen ask`: new questions, answered by a policy."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from confscreen.errors import UserError, one_line
from confscreen.grading.graders import check_grading
from confscreen.ingest.items.loading import HEADER_NAMES
from confscreen.policy.bulk.job import Job, JobOptions
from confscreen.policy.deciding import Policy
from confscreen.policy.traffic.decision_rows import Layout, Style, own_columns, rows_of, style_of
from confscreen.tables.streaming import RowStream

ACCESS = ("risk", "weights", "url", "api_key_env", "grading", "threads", "concurrency", "served_as")


def execute(options: Namespace) -> int:
    if (options.question is None) == (options.items is None):
        raise UserError("Give either one question in quotes, or --items FILE.")
    if options.out and not options.items:
        raise UserError("--out is for a file of questions. Give --items FILE too.")
    style = style_of(options.out) if options.out else Style(options.format or Style.TEXT)
    if options.format not in (None, style):
        raise UserError(f"{options.out} will be {style}, as its name says. Leave --format out.")
    with load_policy(options) as policy:
        if options.items:
            _ask_file(policy, options, style)
        else:
            _ask_one(policy, options.question, style)
    return 0


def load_policy(options: Namespace) -> Policy:
    if options.grading:
        check_grading(options.grading)
    return Policy.load(options.policy, **{name: vars(options).get(name) for name in ACCESS})


def terms_of(policy: Policy) -> str:
    if policy.promise:
        return f"Promise: {policy.promise}."
    return f"No promise. {policy.saved.promise}" + (f" {policy.other_risks}" if policy.menu else "")


def say(text: str) -> None:
    print(one_line(text), file=sys.stderr, flush=True)


def _ask_one(policy: Policy, question: str, style: Style) -> None:
    item = policy.item(question, {})
    say(terms_of(policy))
    rows = rows_of(item, policy.answer([item])[0], policy.saved.identity)
    columns = own_columns(
        fields=bool(item.form.fields), options=False, context=False, cluster=False, correct=False
    )
    layout, risk = Layout(style, columns, numbered=False), policy.risk if policy.promise else None
    _print(layout.header + layout.text([row | {"risk": risk} for row in rows]))


def _ask_file(policy: Policy, options: Namespace, style: Style) -> None:
    """The promise is quoted only at the end, once the traffic has been seen."""
    expected = (*HEADER_NAMES, *filter(None, [policy.prompting.question]))
    if not policy.promise:
        say(terms_of(policy))
    settings = JobOptions(style, options.grading, options.cluster, options.keep_going)
    with _as_file(options.items) as (path, name):
        job = Job(policy, RowStream(path, name, expected), settings)
        for line in job.to_file(options.out) if options.out else job.to_stream(_print):
            say(line)


@contextmanager
def _as_file(given: str) -> Iterator[tuple[Path, str]]:
    """With its name. A pipe can be read only once, so it is copied."""
    path = Path(given)
    if given != "-" and not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    if given != "-" and path.is_dir():
        raise UserError(f"{path} is a folder. Name a file in it.")
    if given != "-" and path.is_file():
        yield path, str(path)
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with (
            nullcontext(sys.stdin.buffer) if given == "-" else path.open("rb") as pipe,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(pipe, file)
        yield copy, "standard input" if given == "-" else str(path)


def _print(text: str) -> None:
    print(text, end="", flush=True)
