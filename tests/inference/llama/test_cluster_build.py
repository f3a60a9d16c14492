"""One build for a cluster's nodes, and jobs on nodes that lack what they asked for."""

import os
import shutil
import subprocess
import sys

import pytest
from support.studies import ROOT, TINY, Study

from confscreen.errors import UserError
from confscreen.inference.llama import library

needs_no_gpu = pytest.mark.skipif(
    library.start_backend() or library.llama_cpp.llama_supports_gpu_offload(), reason="there is a GPU"
)


@pytest.fixture
def install(tmp_path):
    """Runs bin/install with a pip that builds nothing, and returns the options of each build so far."""
    shutil.copytree(ROOT / "bin", tmp_path / "bin")
    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).write_text("")
    tools, builds = tmp_path / ".venv" / "bin", tmp_path / "builds"
    tools.mkdir(parents=True)
    for name in ("pip", "python", "nvcc"):
        script = '[ "$3" != wheel ] || echo "$SKBUILD_CMAKE_DEFINE;$CMAKE_ARGS" >>builds'
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)

    def install(*options, **variables):
        variables = {"PATH": os.environ["PATH"], "CUDACXX": str(tools / "nvcc")} | variables
        subprocess.run([tmp_path / "bin" / "install", *options], env=variables, check=True)
        return [set(line.split(";")) for line in builds.read_text().splitlines()]

    return install


def test_a_clusters_build_assumes_nothing_of_the_machine_that_makes_it(install):
    any_node = {"GGML_NATIVE=OFF", "GGML_BACKEND_DL=ON", "GGML_CPU_ALL_VARIANTS=ON"}
    own, cluster = install() and install("--cluster")
    assert not any_node & own
    assert any_node <= cluster
    assert len(install("--cluster")) == 2
    cuda = install("--cuda", CMAKE_ARGS="-DCMAKE_CUDA_ARCHITECTURES=80")[2]
    assert any_node | {"GGML_CUDA=ON", "-DCMAKE_CUDA_ARCHITECTURES=80"} <= cuda
    assert install()[-1] == cuda  # as bin/study calls it


def test_a_cuda_build_needs_the_toolkit(install, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        install("--cuda", CUDACXX="/nowhere/nvcc")
    assert "module load cuda" in capfd.readouterr().err


def test_a_build_that_needs_a_missing_driver_says_how_to_build(tmp_path):
    (tmp_path / "llama_cpp.py").write_text(
        "raise RuntimeError('libcuda.so.1: cannot open shared object file')"
    )
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import {library.__name__}"
    last = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.splitlines()[
        -1
    ]
    assert all(words in last for words in ("UserError", "libcuda.so.1", "bin/install --cuda"))


@needs_no_gpu
@pytest.mark.parametrize(("built", "said"), [(False, "built without CUDA"), (True, "CUDA cannot be loaded")])
def test_why_there_is_no_gpu_is_said(monkeypatch, tmp_path, built, said):
    monkeypatch.setattr(library, "LIBRARIES", tmp_path)
    if built:
        (tmp_path / "libggml-cuda.so").write_text("no library")
    with pytest.raises(UserError, match=said):
        library.require_gpu()


@needs_no_gpu
@pytest.mark.model
@pytest.mark.slow
def test_a_job_that_asked_for_a_gpu_stops_without_one_unless_its_replies_are_stored(tmp_path):
    on_cpu = TINY | {"max_tokens": 2}
    study = Study(tmp_path, model=on_cpu | {"resources": {"gpu": 1}})
    assert "asked for a GPU" in study.run("--until", "collect_replies", succeeds=False)
    assert study.stored() == []
    study.config["models"]["m"] = on_cpu
    assert study.generate() == len(study.items)
    study.config["models"]["m"] = on_cpu | {"resources": {"gpu": 1}}
    shutil.rmtree(tmp_path / "results")
    assert study.generate() == 0
