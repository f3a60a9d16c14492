"""The items of each step of a study."""

import pandas as pd
import pytest

from confscreen.certify.looks import planned_steps
from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.ingest.items.loading import load_items, study_items
from confscreen.ingest.items.steps import early_steps

NEEDS = ProbeNeeds.of({})


def test_steps_double_and_are_few():
    assert [planned_steps(n) for n in (1, 148, 524)] == [(1,), (148,), (131, 262, 524)]
    assert planned_steps(20_000) == (625, 1_250, 2_500, 5_000, 10_000, 20_000)


@pytest.mark.parametrize("options", [{}, {"n": 320}, {"n": 700}, {"n": 600, "draw": "paper"}])
def test_each_step_is_the_seeded_sample_of_its_size(tmp_path, options):
    questions = [f"Fact {n}?" for n in range(400)] + [f"Fact {n % 3}?" for n in range(300)]
    path = tmp_path / "items.csv"
    pd.DataFrame({"id": range(700), "question": questions, "aliases": "a"}).to_csv(path, index=False)
    source = Items(path=str(path), **options)
    whole = study_items(source, 42, NEEDS)
    first, second = early_steps(whole, source, 42, NEEDS)
    assert [item.id for item in second[: len(first)]] == [item.id for item in first]
    assert {item.id for item in second} < {item.id for item in whole}
    if "draw" not in options:  # with its weights, by which it stands for the file's rows
        assert [first, second] == [load_items(path, n=len(own)) for own in (first, second)]
