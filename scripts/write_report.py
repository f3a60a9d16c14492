from pathlib import Path

from confscreen.analysis.results import load_cells
from confscreen.config.settings import Settings
from confscreen.core.json_and_csv import read_record
from confscreen.pipeline.job_logging import job
from confscreen.report.html.pages import write_report
from confscreen.report.tables.across_cells import Findings

with job(snakemake):
    results = load_cells(snakemake.params.folders)
    findings = read_record(Findings, Path(snakemake.input.findings))
    settings = Settings(**snakemake.params.settings)
    write_report(results, findings, settings, Path(snakemake.input.figures), Path(snakemake.output[0]))
