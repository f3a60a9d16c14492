"""Rating probes of one answer are generated together, but only those that the run is asked for."""

import pytest
from support.studies import STARTER_ITEMS, TINY, Study

pytestmark = pytest.mark.model


@pytest.mark.slow
def test_one_job_generates_the_ratings_of_the_cells_that_are_asked_for(tmp_path):
    probes = {"other_answer": {"extends": "bet", "system": "Be brief."}}
    conditions = ["p_true", "bet", "keep_withdraw", "other_answer"]
    study = Study(tmp_path, STARTER_ITEMS[:3], TINY, conditions=conditions, probes=probes)

    study.run("results/cells/m/bet/collect.json")
    assert len(study.stored()) == 3 + 3

    assert study.generate() == 2 * 3 + 6
    counts = {c: (study.account("m", c)["generated"], study.account("m", c)["reused"]) for c in conditions}
    assert sorted([counts["p_true"], counts["keep_withdraw"]]) == [(0, 6), (6, 3)]
    assert counts["other_answer"] == (6, 0)
