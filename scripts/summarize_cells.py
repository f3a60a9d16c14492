from pathlib import Path

from confscreen.analysis.results import load_cells
from confscreen.config.settings import Settings
from confscreen.pipeline.job_logging import job
from confscreen.report.tables.summary_csv import write_tables

with job(snakemake):
    results = load_cells(snakemake.params.folders)
    write_tables(results, Settings(**snakemake.params.settings), Path(snakemake.output[0]).parent)
