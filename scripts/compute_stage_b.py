from pathlib import Path

from confscreen.analysis.cell_statistics import gate_cell
from confscreen.config.settings import Settings
from confscreen.core.json_and_csv import read_record, write_record
from confscreen.core.trials_file import read_trials
from confscreen.pipeline.job_logging import job
from confscreen.stats.screen.stage_a import ScreenResult

with job(snakemake):
    trials = read_trials(Path(snakemake.input.trials))
    screens = read_record(dict[str, ScreenResult], Path(snakemake.input.screen))
    write_record(gate_cell(trials, screens, Settings(**snakemake.params.settings)), Path(snakemake.output[0]))
