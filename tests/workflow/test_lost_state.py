import json
import shutil

import pytest
from support.studies import Study


@pytest.mark.slow
def test_a_copy_without_the_hidden_folder_still_notices_changes(tmp_path, served_model):
    study = Study(tmp_path, model=served_model, seed=1)
    study.run("--until", "parse_replies")
    shutil.rmtree(tmp_path / ".snakemake")
    study.config["models"]["m"]["max_tokens"] = 99
    study.items[0]["aliases"] = ["Changed"]
    assert study.generate("parse_replies") == len(study.items)
    assert "Changed" in json.loads((tmp_path / "results/items.jsonl").read_text().splitlines()[0])["aliases"]
