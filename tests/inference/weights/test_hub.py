"""Downloads, against a mock Hub. Its address is read at import, so each case is a process of its own."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.random_models import make_model
from support.servers import serving

FETCH = """
import sys
from confscreen.errors import UserError
from confscreen.inference.weights.fetch import fetch_gguf
from confscreen.config.models import Model
try:
    print(fetch_gguf(Model(hub="lab/model", file=sys.argv[1] or None)))
except UserError as error:
    print(error)
"""


def fetch(tmp_path, answer, file="m.gguf"):
    with serving(answer) as url:
        folders = {
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "CONFSCREEN_CACHE": str(tmp_path),
        }
        environment = os.environ | folders | {"HF_ENDPOINT": url, "HF_TOKEN": "", "HF_HUB_OFFLINE": "0"}
        done = subprocess.run(
            [sys.executable, "-c", FETCH, file], env=environment, capture_output=True, text=True, check=True
        )
    (line,) = done.stdout.splitlines()
    return line


def file_response(data, commit="a" * 40):
    return 200, data, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha1(data).hexdigest()}"'}


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (403, "GatedRepo", "lab/model is gated. Accept its terms"),
        (404, "RepoNotFound", "The Hub has no lab/model"),
        (404, "EntryNotFound", "lab/model has no m.gguf"),
        (403, "", "Could not download m.gguf from lab/model"),
    ],
)
def test_a_failed_download_says_why(tmp_path, status, code, message):
    assert fetch(tmp_path, lambda _: (status, {}, {"X-Error-Code": code})).startswith(message)


def test_every_part_of_a_split_gguf_is_fetched_once(tmp_path):
    first = fetch(tmp_path, lambda request: file_response(request.path.encode()), "m-00001-of-00002.gguf")
    assert first.endswith("m-00001-of-00002.gguf")
    assert len(list(tmp_path.rglob("m-0000?-of-00002.gguf"))) == 2
    assert fetch(tmp_path, lambda _: (403, {}), "m-00001-of-00002.gguf") == first


def test_another_architecture_is_refused_before_its_weights_are_fetched(tmp_path):
    paths = []
    config = b'{"architectures": ["GPT2LMHeadModel"]}'
    message = fetch(tmp_path, lambda request: paths.append(request.path) or file_response(config), "")
    assert "GPT2LMHeadModel" in message
    assert "Use a GGUF" in message
    assert not any("safetensors" in path for path in paths)


def repository(commits, paths):
    """Serves the folder of each commit. The last is `main`."""

    def answer(request):
        paths.append(request.path)
        commit = next((commit for commit in commits if commit in request.path), list(commits)[-1])
        files = {file.name: file.read_bytes() for file in commits[commit].iterdir()}
        if name := re.search(r"/resolve/\w+/([^?]+)", request.path):
            return file_response(files[name[1]], commit)
        if "/tree/" in request.path:
            entries = [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in files.items()
            ]
            return 200, json.dumps(entries).encode()
        return 200, {"id": "lab/model", "sha": commit, "siblings": [{"rfilename": name} for name in files]}

    return answer


def test_a_tokenizer_is_refused_before_the_weights_are_fetched(tmp_path):
    make_model(tmp_path / "a", "mistral nemo")
    (tmp_path / "a/tokenizer.json").rename(tmp_path / "a/tekken.json")
    paths = []
    message = fetch(tmp_path, repository({"a" * 40: tmp_path / "a"}, paths), "")
    assert message.startswith("lab/model has no tokenizer.json. Use a GGUF")
    assert not any("safetensors" in path for path in paths)


@pytest.mark.slow
def test_a_model_is_converted_again_from_the_commit_that_was_first_fetched(tmp_path):
    make_model(tmp_path / "a")
    make_model(tmp_path / "b", rope_theta=5.0)
    commits = {"a" * 40: tmp_path / "a"}
    converted = Path(fetch(tmp_path, repository(commits, []), ""))
    origin = converted.with_suffix(".json").read_text()
    for file in (converted, converted.with_suffix(".json")):  # as if another converter had made them
        file.rename(file.with_stem(f"{file.stem[:-8]}0123abcd"))
    shutil.rmtree(tmp_path / "hub")
    assert fetch(tmp_path, repository(commits | {"b" * 40: tmp_path / "b"}, []), "") == str(converted)
    assert converted.with_suffix(".json").read_text() == origin
