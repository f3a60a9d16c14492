"""Study folders, run as a user runs them."""

import csv
import json
import os
import shutil
import subprocess
import sys
from copy import deepcopy
from tempfile import TemporaryFile

import yaml

from confscreen.config.bundled_files import RESOURCES, ROOT
from confscreen.core.code_hash import PACKAGE
from support.warm_start import run_warm

# One thread each, since llama.cpp's threads spin while they wait for a core that another worker has.
TINY = {"hub": "HuggingFaceTB/SmolLM2-135M-Instruct", "max_tokens": 16, "resources": {"threads": 1}}
TINY_BASE = TINY | {"hub": "HuggingFaceTB/SmolLM2-135M"}
# For a study that is planned or refused, and asks nothing.
UNASKED = {"url": "http://127.0.0.1:1/v1", "model": "m"}
STARTER_ITEMS = [json.loads(line) for line in (RESOURCES / "items.jsonl").read_text().splitlines()]
COMMAND = [sys.executable, "-m", "confscreen"]


def confscreen(*arguments, **options):
    """In a new process. Where that adds nothing, the `command` fixture is quicker."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def run_folder(folder, *options, cold=False, env=os.environ, **process):
    """The status of `confscreen run`, and both its streams in the order in which a log file gets them.

    `cold` starts the run and every job in a new Python, as a user's are, and takes options of `subprocess`.
    """
    arguments = ["run", folder, *options]
    with TemporaryFile("a+", encoding="utf-8") as output:
        if cold or sys.platform != "linux":  # elsewhere, a fork with these libraries loaded is not safe
            status = subprocess.call([*COMMAND, *arguments], stdout=output, stderr=output, env=env, **process)
        else:
            status = run_warm(PACKAGE / "__main__.py", arguments, output, env, **process)
        output.seek(0)
        return status, output.read()


def package_copy(folder):
    """A copy of the library to edit, and the options that make a run use it."""
    copy = shutil.copytree(PACKAGE, folder / "site" / "confscreen")
    (copy / "bundle").symlink_to(ROOT)
    return copy, {"env": os.environ | {"PYTHONPATH": str(copy.parent)}}


class Study:
    """A test may change `config` and `items`: each run saves them first."""

    def __init__(self, folder, items=STARTER_ITEMS[:6], model=UNASKED, **config):
        self.folder, self.items = folder, [dict(item) for item in items]
        self.config = {
            "items": {"path": "items.jsonl"},
            "models": {"m": dict(model)},
            "conditions": ["numeric"],
            "resamples": 100,
            "splits": 10,
        } | config
        self.save()

    def copy(self, folder):
        """With its replies and results, so that tests can go on from one shared run."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        study = deepcopy(self)
        study.folder = folder
        return study

    def save(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        texts = {
            "config.yaml": yaml.safe_dump(self.config, sort_keys=False),
            "items.jsonl": "".join(json.dumps(item) + "\n" for item in self.items),
        }
        for name, text in texts.items():
            path = self.folder / name
            if not path.exists() or path.read_text() != text:
                path.write_text(text)

    def run(self, *options, succeeds=True, **process):
        """Returns all that the run printed."""
        self.save()
        status, output = run_folder(self.folder, *options, **process)
        assert (status == 0) == succeeds, output
        assert "Traceback" not in output, output
        return output

    def start(self, *options):
        """A cold run in the background, in a process group of its own."""
        self.save()
        return subprocess.Popen(
            [*COMMAND, "run", self.folder, *options],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def generate(self, until="collect_replies", **process):
        """Returns how many replies the run added to the store."""
        before = len(self.stored())
        self.run(*(["--until", until] if until else []), **process)
        return len(self.stored()) - before

    def stored(self):
        """The whole records of the reply store."""
        files = sorted((self.folder / "replies").glob("*/*.jsonl"))
        return [
            line
            for file in files
            for line in file.read_bytes().splitlines(keepends=True)
            if line.endswith(b"\n")
        ]

    def stored_keys(self):
        return [json.loads(line)["key"] for line in self.stored()]

    def cell(self, model="m", condition="numeric"):
        return self.folder / "results" / "cells" / model / condition

    def account(self, *cell):
        return json.loads((self.cell(*cell) / "collect.json").read_text())

    def table(self, name):
        with (self.folder / "results" / name).open(newline="") as file:
            return list(csv.DictReader(file))
