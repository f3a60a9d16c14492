"""`confscreen run`: the workflow on a study folder."""

from argparse import Namespace
from importlib.util import find_spec

from confscreen.config.bundled_files import ROOT
from confscreen.errors import UserError
from confscreen.pipeline.overwrite_checks import check_writable
from confscreen.pipeline.progress.snakemake_logger import run_snakemake

# With any of these, the user has said how many jobs run where.
PLACEMENT_OPTIONS = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
# These keep Snakemake's output: it says where a cluster's jobs are, or the quiet display cannot work.
OWN_OUTPUT_OPTIONS = ("--profile", "-e", "--executor", "--logger", "--no-hooks")


def execute(options: Namespace) -> int:
    if not options.folder.is_dir():
        raise UserError(f"There is no folder {options.folder}. Start a study there with `confscreen init`.")
    check_writable(options.folder)
    command = ["--snakefile", str(ROOT / "Snakefile")]
    if options.slurm:
        if not find_spec("snakemake_executor_plugin_slurm"):
            raise UserError("--slurm needs Snakemake's SLURM plugin. In the checkout: pip install '.[slurm]'")
        command += ["--profile", str(ROOT / "workflow" / "profiles" / "slurm")]
    elif not any(word.startswith(PLACEMENT_OPTIONS) for word in options.snakemake):
        command += ["--cores", "all"]
    command += ["--directory", str(options.folder.resolve()), *options.snakemake]
    own_output = any(word.partition("=")[0] in OWN_OUTPUT_OPTIONS for word in options.snakemake)
    return run_snakemake(command, quiet=not (options.show_jobs or options.slurm or own_output))
