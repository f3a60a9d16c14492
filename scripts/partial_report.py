from pathlib import Path

from confscreen.analysis.cost import with_prices
from confscreen.analysis.promises import load_study
from confscreen.config.settings import Settings
from confscreen.errors import UserError
from confscreen.pipeline.job_logging import job
from confscreen.report.whole_folder import write_folder

with job(snakemake):
    settings = Settings(**snakemake.params.settings)
    results = with_prices(load_study(snakemake.params.folders, settings), snakemake.params.prices)
    if not results:
        raise UserError("No cell is finished, so there is nothing to report. Run the study first.")
    write_folder(results, settings, Path(snakemake.output[0]), snakemake.params.missing)
