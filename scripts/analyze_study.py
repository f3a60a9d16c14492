from pathlib import Path

from confscreen.analysis.across import find
from confscreen.analysis.findings import write_findings
from confscreen.analysis.results import load_cells
from confscreen.pipeline.job import job
from confscreen.study.settings import Settings

with job(snakemake):
    results = load_cells(snakemake.params.folders)
    write_findings(find(results, Settings(**snakemake.params.settings)), Path(snakemake.output[0]).parent)
