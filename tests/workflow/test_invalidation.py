"""What each kind of change makes a model generate."""

import hashlib
import os
import shutil

import pytest
from support.random_models import make_model
from support.studies import STARTER_ITEMS, TINY, Study, package_copy

from confscreen.core.code_hash import PACKAGE
from confscreen.core.trials_file import read_trials
from confscreen.inference.weights.convert import convert


def two_cells(folder, model):
    study = Study(folder, model=model, conditions=["numeric", "own"], probes={"own": {"system": "Be brief."}})
    assert study.generate() == 12
    return study


@pytest.fixture(scope="module")
def asked(tmp_path_factory, served_model):
    return two_cells(tmp_path_factory.mktemp("asked"), served_model)


@pytest.fixture
def study(asked, tmp_path):
    return asked.copy(tmp_path / "study")


@pytest.fixture(scope="module")
def random_gguf(tmp_path_factory):
    """It has no chat template, so it is a base model."""
    folder = tmp_path_factory.mktemp("random")
    make_model(folder)
    convert(folder, folder / "m.gguf", "F16", "random")
    return folder / "m.gguf"


def local(path):
    return {"path": str(path), "max_tokens": 4, "resources": {"threads": 1}}


def written(study, *cell):
    return (study.cell(*cell) / "collect.json").stat().st_mtime_ns


def test_new_items_prompts_conditions_and_models_generate_only_their_own(study, command, random_gguf):
    def planned():
        study.save()
        return command("plan", study.folder).stdout.splitlines()[-1]

    study.items += STARTER_ITEMS[6:9]
    assert planned() == "In all: 6 replies to generate."
    assert study.generate() == 6
    assert (study.account()["generated"], study.account()["reused"]) == (3, 6)
    untouched = written(study)

    study.config["probes"]["own"]["system"] = "Be very brief."
    study.items[0]["aliases"] = ["changed in the same run"]
    assert study.generate() == 9

    study.config["conditions"] += ["short_answer", "bet"]
    assert planned() == "In all: 18 replies to generate."
    assert study.generate() == 18

    study.config["models"]["base"] = local(random_gguf)
    assert study.generate() == 9
    assert written(study) == untouched


def test_raising_n_keeps_the_earlier_items(tmp_path, served_model):
    study = Study(tmp_path, STARTER_ITEMS, served_model)
    study.config["items"]["n"] = 4
    assert study.generate() == 4
    study.config["items"]["n"] = 7
    assert study.generate() == 3


def test_weights_replaced_under_the_same_name_regenerate_that_model_only(tmp_path, random_gguf):
    study = Study(tmp_path, models={"m": local(random_gguf) | {"max_tokens": 3}, "copy": local("copy.gguf")})
    copy = shutil.copy2(random_gguf, tmp_path / "copy.gguf")
    assert study.generate() == 12
    assert study.account("copy")["weights"] == hashlib.sha256(copy.read_bytes()).hexdigest()
    untouched = written(study)
    with copy.open("r+b") as file:
        file.seek(-2, os.SEEK_END)
        file.write(b"\1\2")
    shutil.copystat(random_gguf, copy)  # the size and the date are as before
    assert study.generate() == 6
    assert (written(study), study.account("copy")["generated"]) == (untouched, 6)


@pytest.mark.model
@pytest.mark.slow
def test_aliases_names_order_place_and_lost_results_generate_nothing(tmp_path):
    study = two_cells(tmp_path / "study", TINY)

    def trials(*cell):
        return read_trials(study.cell(*cell) / "trials.parquet").table.to_pylist()

    assert study.generate("fit_signals") == 0
    wrong = next(trial for trial in trials() if trial["correct"] is False)
    next(item for item in study.items if item["id"] == wrong["item_id"])["aliases"] = [wrong["answer"]]
    assert study.generate("fit_signals") == 0
    assert next(trial for trial in trials() if trial["item_id"] == wrong["item_id"])["correct"]
    replies = [trial["reply"] for trial in trials("m", "own")]

    study.items = [item | {"id": f"new-{item['id']}"} for item in reversed(study.items)]
    study.config |= {"models": {"renamed": TINY | {"batch": 2}}, "conditions": ["mine", "numeric"], "seed": 7}
    study.config["probes"] = {"mine": study.config["probes"]["own"]}
    study.folder = study.folder.rename(tmp_path / "moved")
    shutil.rmtree(study.folder / "results")
    # With llama.cpp out of reach, a model cannot even be loaded.
    (tmp_path / "llama_cpp.py").write_text("raise ImportError")
    path = os.pathsep.join([str(tmp_path), str(PACKAGE.parent)])
    assert study.generate("fit_signals", env=os.environ | {"PYTHONPATH": path}) == 0
    assert [trial["reply"] for trial in trials("renamed", "mine")] == replies[::-1]


def test_an_upgrade_of_the_parser_reads_again_and_generates_nothing(study, tmp_path):
    study.run("--until", "fit_signals")
    upgraded, upgrade = package_copy(tmp_path)
    with (upgraded / "reading" / "reply.py").open("a") as file:
        file.write("\ndef parse_reply(*_, **__):\n    return Reading('new', 0.5, Status.SUCCESS)\n")
    untouched = written(study)
    assert study.generate("fit_signals", **upgrade) == 0
    assert set(read_trials(study.cell() / "trials.parquet").table["answer"].to_pylist()) == {"new"}
    assert written(study) == untouched

    with (upgraded / "tables" / "csv_and_xlsx.py").open("a") as file:
        file.write("LATER = True\n")
    planned = study.run("--dry-run", **upgrade)
    assert "prepare_items" in planned
    assert "collect_replies" not in planned

    with (upgraded / "inference" / "collection" / "collect.py").open("a") as file:
        file.write("# a later release\n")
    assert study.generate(**upgrade) == 0
    assert (study.account()["generated"], study.account()["reused"]) == (0, 6)


def test_shards_generate_each_reply_once_and_can_be_changed_freely(tmp_path, served_model):
    study = Study(tmp_path, STARTER_ITEMS[:9], served_model | {"shards": 3})
    assert study.generate() == study.account()["generated"] == 9
    study.config["models"]["m"]["shards"] = 2
    assert study.generate() == 0
