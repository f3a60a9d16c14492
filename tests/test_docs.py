"""The docs' commands, code and configs work as written, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from confscreen.config.bundled_files import ROOT
from confscreen.config.items_and_imports import Import, Items
from confscreen.config.models import Model, Resources
from confscreen.config.probes import Probe, shipped_probe_names
from confscreen.config.settings import Hypotheses
from confscreen.config.study import Config, validate_config

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_works_as_written(page, tmp_path):
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for line in "".join(blocks(page, "bash")).splitlines():
        if re.match(r"(\.venv/bin/)?confscreen ", line):
            done = subprocess.run(
                line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
        else:  # installs, tests and benchmarks take too long to run from here
            assert (ROOT / re.search(r"(bin|benchmarks)/\S+", line)[0]).is_file()
    for code in blocks(page, "python"):
        assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).returncode == 0
    for text in blocks(page, "yaml"):
        validate_config(yaml.safe_load(text))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            }


def test_every_config_key_and_probe_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    keys = {
        key
        for section in (Config, Items, Import, Model, Resources, Probe, Hypotheses)
        for key in section.model_fields
    }
    assert [
        name for name in [*keys, *shipped_probe_names()] if not re.search(rf"`{name}`|\b{name}: ", text)
    ] == []
