"""What each kind of change makes a real model generate."""

import hashlib
import os
import shutil

import pytest
from support.studies import STARTER_ITEMS, TINY, Study, confscreen, package_copy

from confscreen.core.trials_file import read_trials

pytestmark = pytest.mark.model


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "study", conditions=["numeric", "own"], probes={"own": {"system": "Be brief."}})
    assert study.generate() == 12
    return study


def planned(study):
    study.save()
    return confscreen("plan", study.folder).stdout.splitlines()[-1]


def written(study, *cell):
    return (study.cell(*cell) / "collect.json").stat().st_mtime_ns


def test_new_items_prompts_conditions_and_models_generate_only_their_own(study):
    study.items += STARTER_ITEMS[6:9]
    assert planned(study) == "In all: 6 replies to generate."
    assert study.generate() == 6
    assert (study.account()["generated"], study.account()["reused"]) == (3, 6)
    untouched = written(study)

    study.config["probes"]["own"]["system"] = "Be very brief."
    study.items[0]["aliases"] = ["changed in the same run"]
    assert study.generate() == 9

    study.config["conditions"] += ["short_answer", "bet"]
    assert planned(study) == "In all: 18 replies to generate."
    assert study.generate() == 18

    study.config["models"]["base"] = {"hub": "HuggingFaceTB/SmolLM2-135M", "max_tokens": 4}
    assert study.generate() == 9
    assert written(study) == untouched


def test_raising_n_keeps_the_earlier_items(tmp_path):
    study = Study(tmp_path, STARTER_ITEMS)
    study.config["items"]["n"] = 4
    assert study.generate() == 4
    study.config["items"]["n"] = 7
    assert study.generate() == 3


def test_weights_replaced_under_the_same_name_regenerate_that_model_only(tmp_path, tiny_gguf):
    study = Study(tmp_path, models={"tiny": TINY, "copy": {"path": "copy.gguf", "max_tokens": 16}})
    copy = shutil.copy2(tiny_gguf, tmp_path / "copy.gguf")
    assert study.generate() == 12
    assert study.account("copy")["weights"] == hashlib.sha256(copy.read_bytes()).hexdigest()
    untouched = written(study)
    with copy.open("r+b") as file:
        file.seek(-2, os.SEEK_END)
        file.write(b"\1\2")
    shutil.copystat(tiny_gguf, copy)  # the size and the date are as before
    assert study.generate() == 6
    assert (written(study), study.account("copy")["generated"]) == (untouched, 6)


def test_aliases_names_order_place_and_lost_results_generate_nothing(study, tmp_path):
    def trials(*cell):
        return read_trials(study.cell(*cell) / "trials.parquet").table.to_pylist()

    assert study.generate("fit_signals") == 0
    wrong = next(trial for trial in trials() if trial["correct"] is False)
    next(item for item in study.items if item["id"] == wrong["item_id"])["aliases"] = [wrong["answer"]]
    assert study.generate("fit_signals") == 0
    assert next(trial for trial in trials() if trial["item_id"] == wrong["item_id"])["correct"]
    replies = [trial["reply"] for trial in trials("tiny", "own")]

    study.items = [item | {"id": f"new-{item['id']}"} for item in reversed(study.items)]
    study.config |= {"models": {"renamed": TINY | {"batch": 2}}, "conditions": ["mine", "numeric"], "seed": 7}
    study.config["probes"] = {"mine": study.config["probes"]["own"]}
    study.folder = study.folder.rename(tmp_path / "moved")
    shutil.rmtree(study.folder / "results")
    # With llama.cpp out of reach, a model cannot even be loaded.
    (tmp_path / "llama_cpp.py").write_text("raise ImportError")
    assert study.generate("fit_signals", env=os.environ | {"PYTHONPATH": str(tmp_path)}) == 0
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


def test_shards_generate_each_reply_once_and_can_be_changed_freely(tmp_path):
    study = Study(tmp_path, STARTER_ITEMS[:9], models={"tiny": TINY | {"shards": 3}})
    assert study.generate() == study.account()["generated"] == 9
    study.config["models"]["tiny"]["shards"] = 2
    assert study.generate() == 0
