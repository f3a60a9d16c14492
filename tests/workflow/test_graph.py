"""What Snakemake plans, before any work."""

import json
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from support.studies import Study, run_folder

from confscreen.config.bundled_files import RESOURCES, ROOT
from confscreen.config.study import Config, validate_config


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
def checkout(tmp_path):
    """A fresh clone's workflow and starter study, since the real one may hold a user's results."""
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("envs", "profiles", "resources", "scripts", "workflow"):
        shutil.copytree(ROOT / name, tmp_path / name)
    return tmp_path


def snakemake(folder, *options):
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", *options], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_papers_study_plans_sixteen_cells_without_a_download(tmp_path, command):
    assert command("init", tmp_path, "--study", "saturation").returncode == 0
    _, plan = run_folder(tmp_path, "--dry-run")
    for rule in ("collect_replies", "parse_replies", "bootstrap_auroc2", "screen_signals", "split_halves"):
        assert re.search(rf"^{rule} +16$", plan, re.MULTILINE)


@pytest.mark.slow
def test_a_configfile_replaces_the_starter_study_whole(checkout):
    plan = snakemake(
        checkout, "--dry-run", "--forceall", "--configfile", str(RESOURCES / "studies/saturation.yaml")
    )
    assert "gemma-2-9b-it" in plan
    assert "smollm2" not in plan
    assert "smollm2-1.7b" in snakemake(checkout, "--dry-run", "--forceall")


def test_init_makes_a_study_that_stands_alone_and_never_overwrites(tmp_path, command):
    assert command("init", tmp_path / "a study").returncode == 0
    assert re.search(r"^collect_replies +2$", run_folder(tmp_path / "a study", "-n")[1], re.MULTILINE)
    again = command("init", tmp_path / "a study")
    assert (again.returncode, "already exists" in again.stderr) == (2, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"protocl": "portable"}, "unknown key 'protocl'. Did you mean 'protocol'?"),
        ({"items": {"path": "absent.csv"}}, "There is no file absent.csv"),
        ({"imports": {"old": {"path": "items.jsonl"}}}, "--correct"),
    ],
)
def test_a_bad_study_ends_with_one_line_before_any_work(tmp_path, change, message):
    study = Study(tmp_path)
    study.config |= change
    (error,) = [line for line in study.run(succeeds=False).splitlines() if "Error" in line]
    assert message in error
    assert not (tmp_path / "results").exists()


def test_imported_names_stay_inside_the_results_folder(tmp_path):
    models = ["../../up", "a/b", "a b", "{model}", "模型"]
    rows = "".join(f"{model},{n % 2},0.{n}\n" for model in models for n in range(4))
    (tmp_path / "old.csv").write_text(f"model,correct,confidence\n{rows}")
    (tmp_path / "config.yaml").write_text("imports: {old: {path: old.csv}}")
    status, output = run_folder(tmp_path, "--until", "import_results_1")
    assert status == 0, output
    assert len(list(tmp_path.glob("results/cells/*/*/graded.parquet"))) == len(models)


def test_the_snakefile_imports_nothing_heavy():
    code = "import sys, confscreen.pipeline.start_and_end; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "pandas", "pyarrow", "scipy", "llama_cpp", "huggingface_hub"} & set(loaded)


def test_the_json_schema_is_that_of_the_config_model():
    assert json.loads((ROOT / "workflow/config.schema.json").read_text()) == Config.model_json_schema()


@pytest.mark.parametrize("name", ["analysis", "inference"])
def test_conda_environments_pin_what_the_installer_pins(name):
    pins = {line.split(" ;")[0] for line in (ROOT / "constraints.txt").read_text().splitlines()}
    assert set(yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"][-1]["pip"]) <= pins


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["summary.csv"], "summary.csv would be overwritten"),
        (["cells/m/c/trials.parquet", "brief.html"], "brief.html would be overwritten"),
        (
            ["cells/m/c/trials.parquet", "figures/reliability.pdf", "figures/mine.pdf"],
            "mine.pdf would be deleted",
        ),
    ],
)
def test_a_users_own_file_in_results_stops_the_run(tmp_path, files, message):
    for name in files:
        (tmp_path / "results" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "results" / name).write_text("mine")
    assert message in Study(tmp_path).run(succeeds=False)
    assert all((tmp_path / "results" / name).read_text() == "mine" for name in files)


def test_the_starter_uses_the_default_protocol():
    assert validate_config(yaml.safe_load((ROOT / "config.yaml").read_text())).protocol == "portable"
