from pathlib import Path

from confscreen.analysis.cost import with_prices
from confscreen.analysis.promises import load_study
from confscreen.config.settings import Settings
from confscreen.core.json_and_csv import read_record
from confscreen.pipeline.job_logging import job
from confscreen.report.html.pages import write_report
from confscreen.report.tables.across_cells import Findings

with job(snakemake):
    settings = Settings(**snakemake.params.settings)
    results = with_prices(load_study(snakemake.params.folders, settings), snakemake.params.prices)
    findings = read_record(Findings, Path(snakemake.input.findings))
    write_report(results, findings, settings, Path(snakemake.input.figures), Path(snakemake.output[0]))
