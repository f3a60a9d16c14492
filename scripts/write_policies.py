from pathlib import Path

from confscreen.analysis.promises import load_study
from confscreen.analysis.results import by_cell
from confscreen.config.items_and_imports import Items
from confscreen.config.models import Model
from confscreen.config.settings import Settings
from confscreen.config.study import Labels
from confscreen.core.json_and_csv import read_record
from confscreen.core.output_folder import sharing
from confscreen.pipeline.job_logging import job
from confscreen.policy.from_study import Setup, write_policies
from confscreen.report.tables.across_cells import Findings

with job(snakemake):
    settings, folders, setups = Settings(**snakemake.params.settings), snakemake.params.folders, {}
    results = load_study(folders, settings)
    for folder, (first, *_) in zip(folders, by_cell(results), strict=True):
        if given := snakemake.params.setups.get(folder):
            setups[first.cell.model, first.cell.condition] = Setup(
                Model(**given["model"]),
                Path(given["items"]),
                Labels(**given["labels"]),
                Items(**given["source"]),
            )
    recommendations = read_record(Findings, Path(snakemake.input.findings)).recommendations
    with sharing(Path(snakemake.output[0])) as draft:
        write_policies(results, recommendations, settings, draft, setups)
