from pathlib import Path

from confscreen.analysis.results import load_cells
from confscreen.pipeline.job import job
from confscreen.report.tables import write_tables
from confscreen.study.settings import Settings

with job(snakemake):
    results = load_cells(snakemake.params.folders)
    write_tables(results, Settings(**snakemake.params.settings), Path(snakemake.output[0]).parent)
