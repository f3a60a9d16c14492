from pathlib import Path

from confscreen.analysis.promises import load_study
from confscreen.config.settings import Settings
from confscreen.pipeline.job_logging import job
from confscreen.report.tables.summary_csv import write_tables

with job(snakemake):
    settings = Settings(**snakemake.params.settings)
    results = load_study(snakemake.params.folders, settings)
    write_tables(results, settings, Path(snakemake.output[0]).parent)
