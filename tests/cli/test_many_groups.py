import numpy as np
import pandas as pd
import pytest
from support.cells import QUICK, cell, informative

import confscreen
from confscreen.analysis import comparisons
from confscreen.cli.main import main


def test_many_groups_print_one_table_that_keeps_the_warnings(tmp_path, capsys):
    rng, frames = np.random.default_rng(0), []
    for index in range(13):
        correct, confidence = informative(rng, strength=-3 if index == 1 else 2.5)
        confidence[: 150 * (index == 2)] = np.nan
        frames.append(pd.DataFrame({"model": f"m{index}", "correct": correct, "confidence": confidence}))
    pd.concat(frames).to_csv(file := tmp_path / "r.csv", index=False)
    assert main(["screen", str(file), "--resamples=100"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 13 + 8
    first = confscreen.screen_table(frames[0], resamples=100).iloc[0]
    assert lines[1].split()[-3:] == [
        "≥",
        f"{first.abstention_threshold:g}",
        f"{first.abstention_coverage:.0%}",
    ]
    assert "inverted" in lines[2] and "150 of 300 rows left out" in lines[3]
    assert main(["screen", str(file), "--resamples=100", "--details"]) == 0
    assert capsys.readouterr().out.startswith("INTERPRET  m0\n  Right answers tend")
    assert main(["screen", str(file), "--resamples=100", "--baseline=m44"]) == 2
    assert "Did you mean 'm4'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("most", "baseline", "expected"),
    [(120, None, {"ab", "cb", "ca"}), (2, None, {"ab", "cb"}), (120, "c", {"ac", "bc"})],
)
def test_the_baseline_is_the_best_or_the_users(monkeypatch, most, baseline, expected):
    monkeypatch.setattr(comparisons, "MAX_PAIRS", most)
    rng, settings = np.random.default_rng(0), QUICK.model_copy(update={"baseline": baseline})
    results = [cell(name, *informative(rng, strength=s))[0] for name, s in (("a", 1.5), ("b", 3), ("c", 0.7))]
    for ordered in (results, results[::-1]):
        assert {
            row["model"] + row["other_model"] for row in comparisons.compare_all(ordered, settings)
        } == expected
