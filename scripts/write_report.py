from pathlib import Path

from confscreen.analysis.findings import Findings
from confscreen.analysis.results import load_cells
from confscreen.pipeline.job import job
from confscreen.report.html import write_report
from confscreen.study.records import read_record
from confscreen.study.settings import Settings

with job(snakemake):
    results = load_cells(snakemake.params.folders)
    findings = read_record(Findings, Path(snakemake.input.findings))
    settings = Settings(**snakemake.params.settings)
    write_report(results, findings, settings, Path(snakemake.input.figures), Path(snakemake.output[0]))
