from pathlib import Path

from confscreen.analysis.results import load_cells
from confscreen.config.settings import Settings
from confscreen.pipeline.job_logging import job
from confscreen.report.figures.catalogue import draw_figures

with job(snakemake):
    results = load_cells(snakemake.params.folders)
    draw_figures(results, Settings(**snakemake.params.settings), Path(snakemake.output[0]))
