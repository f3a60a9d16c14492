"""The options that the commands share. Light to import, since every command builds them."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from confscreen.stats.terms import Protocol


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """How the files are read and screened, which `route` shares."""
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="a table or a harness's log; - is standard input"
    )
    add_reading_options(parser)
    add = parser.add_argument_group("the screen").add_argument
    add(
        "--protocol",
        choices=[protocol.value for protocol in Protocol],
        type=str.lower,
        help="default: portable",
    )
    add("--cut", metavar="X", type=float, help="confidence from here up is high")


def add_screen_options(screen: argparse.ArgumentParser) -> None:
    add_input_options(screen)
    _add_reviewed(screen)
    add = screen.add_argument_group("statistics").add_argument
    add("--risk", type=float, help="the error rate that an abstention threshold may allow (default: 0.1)")
    add("--delta", type=float, help="the chance that the threshold's promise fails (default: 0.05)")
    add("--seed", type=int, help="default: 42")
    add("--resamples", metavar="N", type=int, help="bootstrap resamples for AUROC2 (default: 10000)")
    add("--baseline", metavar="NAME", help="compare the others with this model, condition or signal in --out")
    add("--show-withheld", action="store_true", help="compute Stage B even after a stop, marked as such")
    add = screen.add_argument_group("output").add_argument
    add("--format", choices=["table", "csv", "json", "markdown", "latex"], type=str.lower, default="table")
    add("--details", action="store_true", help="explain every verdict, however many there are")
    add("--out", metavar="DIR", type=Path, help="write the full report, figures and tables here")
    add("--fail-on", choices=["stop", "caution"], help="exit with 1 if any verdict is this or worse")


def add_route_options(route: argparse.ArgumentParser) -> None:
    add = route.add_argument_group("routing").add_argument
    add("--cheap", metavar="MODEL", required=True, help="the model that answers first")
    add("--strong", metavar="MODEL", required=True, help="the model that gets the least sure items")
    add("--cost", metavar="CHEAP,STRONG", help="what one answer of each costs, such as 1,20")
    add(
        "--budget", metavar="SHARE", type=float, default=1.0, help="the largest share to pass on, such as 0.2"
    )
    add("--seed", type=int, help="of the split into items for choosing and for reporting (default: 42)")
    add("--format", choices=["table", "csv", "json"], type=str.lower, default="table")
    add_input_options(route)


def add_reading_options(command: argparse.ArgumentParser) -> None:
    about = "COL is a column, or a path such as result.choices[0].text; `none` says that there is none"
    add = command.add_argument_group("what the files mean", about).add_argument

    def repeatable(option: str, meaning: str, metavar: str = "COL") -> None:
        add(option, metavar=metavar, action="append", default=[], help=f"{meaning}; may be repeated")

    add("--records", metavar="PATH", help="where a JSON file's records are")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--correct", metavar="COL", help="the column of correctness, or a harness's metric")
    add("--verdicts", metavar="A,B[,C]", help="its labels for right, wrong and not attempted")
    add("--wrong", metavar="COL", help="a column in which true means wrong")
    repeatable("--abstained", "a column that is true where the model gave no answer")
    add("--answer", metavar="COL", help="the model's answers")
    add("--reply", metavar="COL", help="its raw replies, or stored completions")
    repeatable("--finish", "a column that says where a reply hit the token limit")
    repeatable("--gold", "the gold answers")
    add("--classes", metavar="A,B,…", help="the only answers that there are, or false (default: auto)")
    repeatable("--options", "lists of options, or one option")
    add("--grading", metavar="NAME", help="grade the answers with this grader, even if the file has verdicts")
    for part in ("answer", "confidence"):
        repeatable(f"--{part}-label", f"more words that announce the {part} in a reply", "WORDS")
    for option, surer in (("--confidence", "higher"), ("--uncertainty", "lower")):
        repeatable(option, f"a column in which {surer} is surer", "COL[=SCALE]")
    add(
        "--probabilities",
        metavar="COL",
        nargs="+",
        action="extend",
        default=[],
        help="a column for each option's probability, or one column of lists",
    )
    add("--numbered-from", type=int, choices=(0, 1), help="the number of the first of those options")
    add("--logprobs", metavar="COL", help="lists of token log-probabilities, or stored completions")
    add("--tokens", metavar="COL", help="lists of those tokens' texts")
    add("--apart", action="store_true", help="screen each column of --confidence as a cell of its own")
    add(
        "--scale",
        help="percent, probability, categorical, binary, score, mixed, or one like 1-5 or low,mid,high",
    )
    repeatable("--missing", "a value that stands for a missing one", "VALUE")
    repeatable("--item", "the item's id, or a part of it")
    add("--question", metavar="COL", help="the questions")
    repeatable("--context", "the passage or image that a question is about")
    add(
        "--repeats",
        choices=["pool", "first", "all"],
        help="where an item has several rows: pool them as samples, keep the first, or take all as items",
    )
    add("--cluster", metavar="COL", help="a column shared by rows that are not independent, such as a user's")
    add(
        "--unlabelled",
        choices=["wrong", "random", "all"],
        type=str.lower,
        help="an answer with no label counts as wrong, unless the labelled rows are a random sample; "
        "`all` says that the file has no labels",
    )
    add("--model", metavar="NAME", help="the model's name, where no column gives it")
    add("--model-column", metavar="COL", help="the models' names")
    add("--condition", metavar="COL", help="the conditions' names")
    repeatable("--by", "group by this column too")


def without_reading_options(arguments: Sequence[str]) -> list[str]:
    parser = argparse.ArgumentParser(add_help=False)
    add_reading_options(parser)
    return parser.parse_known_args(arguments)[1]


def add_ask_options(ask: argparse.ArgumentParser) -> None:
    _add_policy(ask)
    ask.add_argument("question", nargs="?", help="one question, in quotes")
    ask.add_argument("--items", metavar="FILE", help="a table of questions; - is standard input")
    ask.add_argument("--format", choices=["text", "json", "csv"], type=str.lower, help="default: text")
    add = ask.add_argument_group("a table of questions").add_argument
    add(
        "--out", metavar="FILE", type=Path, help="a .csv or .jsonl file to write; a stopped job goes on in it"
    )
    add("--cluster", metavar="COL", help="a column shared by rows that are not independent, such as a user's")
    add("--concurrency", metavar="N", type=int, help="requests in flight to a server (default: the study's)")
    add(
        "--keep-going",
        action="store_true",
        help="go on where row after row is refused, or another model replies",
    )
    _add_access(ask)


def add_serve_options(serve: argparse.ArgumentParser) -> None:
    _add_policy(serve)
    add = serve.add_argument
    add("--host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine can reach")
    add("--port", metavar="N", type=int, default=8000, help="default: 8000; 0 takes any that is free")
    add("--log", metavar="FILE", type=Path, help="a .csv or .jsonl file to append each decision to")
    add("--max-bytes", metavar="N", type=int, default=2**20, help="the largest request (default: 1 MiB)")
    add("--decide-only", action="store_true", help="load no model, and refuse /ask")
    _add_access(serve)


def _add_access(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("running the model").add_argument
    add("--weights", metavar="PATH", help="where the study's weights are on this machine")
    add("--url", help="where the study's server is now")
    add("--served-as", metavar="NAME", help="the name that the server now reports for the same weights")
    add("--api-key-env", metavar="NAME", help="the variable that holds the server's key")
    add("--grading", metavar="NAME", help="the study's grader, if it is your own code")
    add("--threads", metavar="N", type=int, help="default: all cores")


def add_check_options(check: argparse.ArgumentParser) -> None:
    _add_policy(check)
    check.add_argument("files", metavar="FILE", nargs="+", help="new rows; - is standard input")
    check.add_argument("--format", choices=["text", "json"], type=str.lower, default="text")
    _add_reviewed(check)
    check.epilog = "Exit status: 0 holds, 1 broken, 2 bad input, 3 too few labels to say, 4 shifted traffic."
    add_reading_options(check)


def add_review_options(review: argparse.ArgumentParser) -> None:
    add = review.add_argument
    add("file", metavar="FILE", help="a results file, a study's folder, or a log of a policy's decisions")
    add("--n", type=int, default=300, help="how many rows to label (default: 300)")
    add("--out", metavar="SHEET", type=Path, required=True, help="a new .csv or .xlsx file")
    add("--risk", type=float, help="the error rate that is to be certified (default: 0.1)")
    add("--policy", metavar="POLICY", type=Path, help="draw among this policy's answers, to check it")
    add("--seed", type=int, help="default: 42")
    _add_reviewed(review)
    add_reading_options(review)


def _add_reviewed(command: argparse.ArgumentParser) -> None:
    meaning = "a filled sheet from `confscreen review`; may be repeated"
    command.add_argument("--reviewed", metavar="SHEET", action="append", default=[], help=meaning)


def _add_policy(command: argparse.ArgumentParser) -> None:
    command.add_argument("policy", metavar="POLICY", type=Path, help="a file from results/policies")
    command.add_argument("--risk", type=float, help="another risk from the policy's menu")
