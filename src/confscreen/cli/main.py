"""The `confscreen` command: its options, and how errors reach the user."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from confscreen import __version__
from confscreen.cli.options import (
    add_ask_options,
    add_check_options,
    add_review_options,
    add_route_options,
    add_screen_options,
    without_reading_options,
)
from confscreen.core.garbage_collection import collect_rarely
from confscreen.core.shell_words import command_line, option_words
from confscreen.errors import ChoiceError, UserError, one_line

BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # like every file we write, in any locale
    parser = _parser()
    options, passed_on = parser.parse_known_args(arguments)
    if options.command == "run":
        # Snakemake's options take values, so DIR is only told apart from them by coming first.
        rest = [word for word in arguments[1:] if word not in ("--slurm", "--show-jobs")]
        has_folder = bool(rest) and not rest[0].startswith("-")
        options.folder, options.snakemake = Path(rest[0] if has_folder else "."), rest[has_folder:]
    elif passed_on:
        parser.error(one_line(f"unrecognized arguments: {' '.join(passed_on)}"))
    collect_rarely()
    try:
        # Each command imports only what it needs.
        status: int = import_module(f"confscreen.cli.{options.command}").execute(options)
        sys.stdout.flush()
    except UserError as error:
        if isinstance(error, ChoiceError) and options.command != "plan":  # whose readings are config lines
            words = ["confscreen", *without_reading_options(arguments)]
            end = words.index("--") if "--" in words else len(words)
            error.shown_as(lambda own: command_line([*words[:end], *option_words(own), *words[end:]]))
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(
            one_line(f"Error: {error.filename or 'output'}: {error.strerror}. Check the path and the disk."),
            file=sys.stderr,
        )
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "confscreen", description="Check that an LLM's confidence carries information."
    )
    parser.add_argument("--version", action="version", version=f"confscreen {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="make a study folder with its own config and items")
    init.add_argument("folder", metavar="DIR", type=Path)
    init.add_argument(
        "--study", choices=["starter", "saturation"], default="starter", help="what to start from"
    )

    plan = commands.add_parser("plan", help="count the replies that a run would generate")
    plan.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path())
    plan.add_argument("--configfile", type=Path, help="in place of DIR/config.yaml")
    plan.add_argument("--show-prompt", action="store_true", help="print what each model will get")

    run = commands.add_parser(
        "run",
        help="run a study",
        usage="confscreen run DIR [--slurm] [--show-jobs] [snakemake options]",
        epilog="Other options and targets go to Snakemake, such as -n, --cores 4 or partial_report.",
        allow_abbrev=False,
    )
    run.add_argument("--slurm", action="store_true", help="send inference to a SLURM cluster")
    run.add_argument("--show-jobs", action="store_true", help="print Snakemake's own account of every job")

    add_screen_options(commands.add_parser("screen", help="screen results that you already have"))
    add_route_options(
        commands.add_parser("route", help="pass a cheap model's least sure items to a strong one")
    )
    add_review_options(commands.add_parser("review", help="pick the rows that people should label"))
    add_ask_options(commands.add_parser("ask", help="answer new questions by a policy"))
    add_check_options(commands.add_parser("check", help="test a policy's promise on newly labelled trials"))
    return parser
