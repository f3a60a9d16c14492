"""`confscreen review`: a sheet of the rows that people should label."""

import shlex
from argparse import Namespace
from contextlib import chdir
from pathlib import Path

from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.results import load_cells
from confscreen.analysis.review import PILOT
from confscreen.api.loading import settings_of
from confscreen.api.review import sheet_of_file, sheet_of_policy, sheet_of_results
from confscreen.config.items_and_imports import NONE
from confscreen.config.study import read_config_file, validate_config
from confscreen.core.json_and_csv import Row
from confscreen.errors import UserError, one_line
from confscreen.ingest.review_sheets import read_ticket, write_sheet
from confscreen.pipeline.cells_and_params import Graph
from confscreen.policy.deciding import Policy

NEXT = {
    "all": "These are an even sample of all rows, and the first {pilot} suffice to aim a further sheet: "
    "run `review` again with {sheets}. Or certify by them alone: give {sheets} to `screen`.",
    "surest": "They are drawn from the {eligible:,} surest rows. Once all sheets are filled, give {sheets} "
    "to `screen`, or list them under `reviewed` in the study's config.",
    "answered": "They are drawn from the {eligible:,} answers. Then give {sheets} to `check`.",
}


def execute(options: Namespace) -> int:
    if options.n < 1:
        raise UserError(f"--n is {options.n}. Ask for at least one row.")
    settings = settings_of(vars(options), prefix="--")
    if Path(options.file).is_dir():
        rows = _of_study(Path(options.file), options)
    elif options.policy:
        policy = Policy.load(options.policy, risk=options.risk)
        rows = sheet_of_policy(policy, options.file, vars(options), options.n, settings)
    else:
        rows = sheet_of_file(options.file, vars(options), options.n, settings)
    if options.answer != NONE and not any(row["answer"] for row in rows):
        raise UserError(
            f"No column of {options.file} plainly holds the model's answers, which people are to label. "
            "Name it with --answer or --reply, or give --answer none if they will look the rows up."
        )
    write_sheet(rows, options.out)
    ticket = read_ticket(rows[0]["ticket"], str(options.out))
    sheets = " ".join(f"--reviewed {shlex.quote(str(path))}" for path in (*options.reviewed, options.out))
    print(
        one_line(
            f"Wrote {len(rows):,} rows to {options.out}. Write yes or no under `correct`, from the top down."
        )
    )
    print(one_line(NEXT[ticket.among].format(pilot=PILOT, sheets=sheets, eligible=ticket.eligible)))
    return 0


def _of_study(folder: Path, options: Namespace) -> list[Row]:
    config = validate_config(read_config_file(folder / "config.yaml"))
    sheets = [*(folder / path for path in config.reviewed), *map(Path, options.reviewed)]
    changes = {"reviewed": tuple(dict.fromkeys(str(path.resolve()) for path in sheets))}
    settings = config.model_copy(update=changes | ({"risk": options.risk} if options.risk else {}))
    with chdir(folder):
        cells = Graph(config, dry_run=True).folders
        if not all(Path(cell, "stage_b.json").is_file() for cell in cells):
            raise UserError(f"The study in {folder} is not finished. Run it first.")
        results = with_thresholds(load_cells(cells), settings)
    return sheet_of_results(results, options.model, options.n, settings)
