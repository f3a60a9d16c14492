"""Time and peak memory of `confscreen screen`, start-up included, on the atlas and on growing files."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def screen(path):
    started = time.perf_counter()
    command = [sys.executable, "-m", "confscreen", "screen", path, "--format", "csv"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    seconds = time.perf_counter() - started
    print(f"{path.name}: {seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MB")
    return seconds


def distinct_rows(folder, rows):
    rng = np.random.default_rng(0)
    confidence, path = rng.random(rows), Path(folder) / f"{rows}-rows.csv"
    table = np.column_stack([np.arange(rows), rng.random(rows) < confidence, confidence])
    np.savetxt(path, table, ["%d", "%d", "%.17g"], ",", header="item_id,correct,confidence", comments="")
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    screen(parser.parse_args().data / "atlas/trials.csv")
    with tempfile.TemporaryDirectory() as folder:
        smaller, larger = (screen(distinct_rows(folder, rows)) for rows in (100_000, 1_000_000))
    print(f"Ten times the rows takes {larger / smaller:.1f} times as long.")


if __name__ == "__main__":
    main()
