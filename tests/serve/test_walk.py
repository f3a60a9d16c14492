"""The manual's walks to a served and checked policy, as they are written."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support.policies import served

from confscreen.config.bundled_files import RESOURCES, ROOT


@pytest.fixture
def walk(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)

    def walk(page, title, label):
        """The commands' statuses, and all that was printed. `label` gives a sheet its `correct`."""
        text = (ROOT / "docs" / page).read_text().split(f"\n## {title}\n")[1].split("\n## ")[0]
        statuses, printed, url = [], "", None
        with ExitStack() as running:
            for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
                if language == "py":
                    program = [sys.executable, "-c", code.replace("http://127.0.0.1:8000", url)]
                    printed += subprocess.check_output(program, text=True)
                    continue
                for name, *arguments in map(shlex.split, re.findall(r"(?m)^\$ confscreen (.*)", code)):
                    if name == "serve":
                        url = running.enter_context(served(*arguments, "--port=0")).url
                        continue
                    statuses.append((done := command(name, *arguments)).returncode)
                    printed += done.stdout if name == "check" else ""
                    if name == "review":
                        sheet = pd.read_csv(arguments[-1])
                        sheet.assign(correct=label(sheet)).to_csv(arguments[-1], index=False)
        return statuses, printed

    return walk


@pytest.mark.slow
def test_serve_and_check(walk, tmp_path):
    (tmp_path / "resources").symlink_to(RESOURCES)
    truth = pd.read_csv(RESOURCES / "example_later_trials.csv", index_col="item_id").correct
    statuses, printed = walk("serving.md", "Serve and check", lambda sheet: truth[sheet.id].to_numpy())
    assert statuses == [0, 3, 0, 0] and "at most 40% of answers wrong" in printed


@pytest.mark.slow
def test_from_unlabelled_rows_to_a_served_and_checked_policy(walk):
    rng = np.random.default_rng(0)
    known = rng.normal(size=4_000)
    rows = pd.DataFrame({"question": [f"Capital {n}?" for n in range(4_000)]})
    luck = np.arange(4_000) >= 3_000  # later answers are better, so that any sample of them holds
    rows["answer"] = np.where(rng.random(4_000) < expit(1 + 2 * known + 2 * luck), "Lima", "Quito")
    rows["confidence"] = (100 * expit(known)).round().astype(int)
    rows[:3_000].to_csv("rows.csv", index=False)
    rows[3_000:].to_csv("new_rows.csv", index=False)

    statuses, printed = walk("review.md", "Label, certify and check", lambda sheet: sheet.answer == "Lima")
    assert statuses == [0, 0, 0, 0, 0]
    assert re.search("at most 10% of answers wrong, .* by people's labels", printed)
    assert f"Holds: {(~pd.read_csv('later.csv').correct).sum()} of 200 answers are wrong" in printed
    given = pd.read_json("decisions.jsonl", lines=True).query("not abstain")
    assert len(given) > 300 and (given.answer != "Lima").mean() < 0.1
