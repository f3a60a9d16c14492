from pathlib import Path

from confscreen.analysis.results import load_cells
from confscreen.config.settings import Settings
from confscreen.errors import UserError
from confscreen.pipeline.job_logging import job
from confscreen.report.whole_folder import write_folder

with job(snakemake):
    results = load_cells(snakemake.params.folders)
    if not results:
        raise UserError("No cell is finished, so there is nothing to report. Run the study first.")
    settings = Settings(**snakemake.params.settings)
    write_folder(results, settings, Path(snakemake.output[0]), snakemake.params.missing)
