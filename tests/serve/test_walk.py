"""The manual's walk to a served and checked policy, as it is written."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pandas as pd
import pytest
from support.policies import served

from confscreen.config.bundled_files import RESOURCES, ROOT

WALK = (ROOT / "docs/serving.md").read_text().split("\n## Serve and check\n")[1].split("\n## ")[0]


@pytest.mark.slow
def test_the_walk(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "resources").symlink_to(RESOURCES)
    truth = pd.read_csv(RESOURCES / "example_later_trials.csv", index_col="item_id").correct
    statuses, url = [], None
    with ExitStack() as running:
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", WALK, re.MULTILINE | re.DOTALL):
            if language == "py":
                program = [sys.executable, "-c", code.replace("http://127.0.0.1:8000", url)]
                assert "at most 40% of answers wrong" in subprocess.check_output(program, text=True)
                continue
            for name, *arguments in map(shlex.split, re.findall(r"(?m)^\$ confscreen (.*)", code)):
                if name == "serve":
                    url = running.enter_context(served(*arguments, "--port=0")).url
                    continue
                statuses.append(command(name, *arguments).returncode)
                if name == "review":
                    sheet = pd.read_csv(arguments[-1])
                    sheet.assign(correct=truth[sheet.id].to_numpy()).to_csv(arguments[-1], index=False)
    assert statuses == [0, 3, 0, 0]
