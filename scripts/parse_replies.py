import json
from pathlib import Path

from confscreen.inference.card import ModelCard
from confscreen.pipeline.job import job
from confscreen.reading.audit import COLUMNS, audit_rows
from confscreen.reading.cells import describe_signal, read_cell
from confscreen.study.files import write_text
from confscreen.study.items import read_items
from confscreen.study.overrides import Override
from confscreen.study.probes import Probe
from confscreen.study.records import csv_text
from confscreen.study.roles import Role
from confscreen.study.trials import Cell, write_trials

with job(snakemake):
    params = snakemake.params.reading
    account = json.loads(Path(snakemake.input.account).read_bytes())
    probe = Probe(**account["probe"])
    billions = params["about"]["billions"] or ModelCard.read(Path(snakemake.input.card)).billions
    cell = Cell(
        model=snakemake.wildcards.model,
        condition=snakemake.wildcards.condition,
        signals=tuple(describe_signal(name, probe) for name in account["signals"]),
        benchmark=params["benchmark"],
        role=Role(account["role"]),
        **params["about"] | {"billions": billions},
    )
    items = read_items(Path(snakemake.input.questions))
    overrides = [Override(**override) for override in params["overrides"]]
    with Path(snakemake.input.replies).open("rb") as lines:
        trials = read_cell(cell, items, map(json.loads, lines), probe, params["grading"], overrides)
    write_trials(trials, Path(snakemake.output.trials))
    write_text(Path(snakemake.output.audit), csv_text(audit_rows(trials), COLUMNS))
