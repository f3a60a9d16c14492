import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from confscreen.config.benchmarks import BENCHMARKS
from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.errors import UserError
from confscreen.grading.graders import grade
from confscreen.ingest.items.groups import item_groups
from confscreen.ingest.items.loading import load_items, study_items

# The options are numbers, so a numeric answer could be taken for an option's text. A question repeats.
MMLU = [(f"{n}, then\nwhat?", ["3", "None", "1", "0"], n) for n in (0, 1, 2, 3, 0)]
HUB_ROWS = {
    "triviaqa": [{"question": "Q?", "question_id": "1", "answer": {"value": "V", "aliases": ["V"]}}],
    "gsm8k": [{"question": "Q?", "answer": "2+1=<<2+1=3>>3\n#### 3"}],
    "mmlu": [{"question": q, "subject": "high_school", "choices": c, "answer": a} for q, c, a in MMLU],
    "mmlu-pro": [
        {"question_id": 70, "question": "Q?", "options": list("xyz"), "answer": "B", "answer_index": 1}
        | {"cot_content": "", "category": "law", "src": "ori_mmlu-law"}
    ],
    "simpleqa": [{"metadata": "{'topic': 'Art', 'urls': []}", "problem": "Q?", "answer": "Paris, France"}],
    "nq-open": [{"question": "q", "answer": ["a", "b"]}],
}


def named(name):
    return study_items(Items(hub=name), 42, ProbeNeeds.of({}))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    def download(repository, file, repo_type, revision, local_files_only=False):
        rows = HUB_ROWS[next(name for name, b in BENCHMARKS.items() if b.repository == repository)]
        path = tmp_path / file.replace("/", "-")
        if path.suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist(rows), path)
        else:
            with path.open("w", newline="") as out:
                csv.writer(out).writerows([rows[0], *(row.values() for row in rows)])
        return str(path)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)


def test_every_benchmark_loads_by_name(hub):
    assert {name: [item.aliases for item in named(name)] for name in BENCHMARKS} == {
        "triviaqa": [("V",)],
        "gsm8k": [("2+1=<<2+1=3>>3\n#### 3",)],
        "mmlu": [("3",), ("None",), ("1",), ("0",)],
        "mmlu-pro": [("y",)],
        "simpleqa": [("Paris, France",)],
        "nq-open": [("a", "b")],
    }
    assert (Items(hub="MMLU_Pro").grader, Items(hub="gsm8k", grading="exact").grader) == ("choice", "exact")


@pytest.mark.parametrize("separator", ",;\t")
def test_mmlus_original_csv_gives_the_items_of_its_copy_on_the_hub(hub, tmp_path, separator):
    with (tmp_path / "high_school_test.csv").open("w", newline="") as out:
        csv.writer(out, delimiter=separator).writerows(
            [question, *options, "ABCD"[right]] for question, options, right in MMLU
        )
    assert load_items(tmp_path / "high_school_test.csv") == named("mmlu")


def test_a_failed_download_is_one_line(monkeypatch):
    def offline(*args, **kwargs):
        raise OSError("no route")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(UserError, match="GSM8K could not be downloaded"):
        named("gsm8k")


@pytest.mark.parametrize("file", ["gsm8k_test.jsonl", "nq_open_dev.jsonl", "simple_qa_test_set.csv"])
def test_published_files_load_whole(shared_data, file):
    path = shared_data / "benchmarks" / file
    with path.open(encoding="utf-8", newline="") as lines:
        answers = [
            row["answer"] for row in (csv.DictReader(lines) if "csv" in file else map(json.loads, lines))
        ]
    items = load_items(path)
    for item, answer in zip(items, answers, strict=True):
        given = answer if isinstance(answer, list) else [answer]
        assert [alias.split()[-1] for alias in item.aliases] == [alias.split()[-1] for alias in given]
    if "csv" in file:
        assert len(item_groups(items, ["metadata.topic"], file)) == 10


def test_mmlu_pros_letters_are_graded_as_published(shared_data):
    path = shared_data / "benchmarks" / "mmlu_pro_1000.jsonl"
    for item, row in zip(load_items(path), map(json.loads, path.read_bytes().splitlines()), strict=True):
        texts = dict(zip(item.letters, row["options"], strict=True))
        right = {c for c in item.letters if grade(c, item.aliases, options=item.options).correct}
        assert row["answer"] in right
        assert {texts[letter].strip() for letter in right} == {texts[row["answer"]].strip()}
