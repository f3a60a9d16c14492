"""Files that are read along with a results file. Light to import, since the Snakefile watches them."""

import re
from pathlib import Path

LM_EVAL_SAMPLES = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)")


def companion_files(path: Path) -> list[Path]:
    """lm-evaluation-harness names the model only in the results file of the same run."""
    name = LM_EVAL_SAMPLES.fullmatch(Path(path.name.removesuffix(".gz")).stem)
    results = path.with_name(f"results_{name['time']}.json") if name else None
    return [results] if results and results.is_file() else []
