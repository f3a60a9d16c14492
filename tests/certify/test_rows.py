from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from confscreen.certify.rows import Rows, find_clusters
from confscreen.certify.split import choosing_keys, choosing_share


def test_copies_weigh_as_rows_and_are_worth_kishs_effective_size():
    rng = np.random.default_rng(0)
    copies, sureness, correct = rng.integers(1, 30, 300), rng.random(300), rng.integers(2, size=300) * 1.0
    item = rng.permutation(np.repeat(np.arange(300), copies))
    for rows in (Rows(sureness[item], correct[item], item=item), Rows(sureness, correct, copies * 1.0)):
        seen, kept = rows.at(0.5)[0], copies * (sureness >= 0.5)
        assert (seen.rows, seen.wrong) == (kept.sum(), kept @ (1 - correct))
        assert seen.worth[1] == pytest.approx(kept.sum() ** 2 / (kept**2).sum())


@pytest.mark.parametrize("spread", [0, 1, 2])
def test_passages_widen_the_test_as_a_cluster_robust_variance_does(spread):
    rng, passage = np.random.default_rng(0), np.arange(8_000) // 20
    correct = (rng.random(8_000) < expit(1 + spread * rng.normal(size=400)[passage])) * 1.0
    model = sm.OLS(correct, np.ones(8_000))
    effect = (model.fit(cov_type="cluster", cov_kwds={"groups": passage}).bse / model.fit().bse) ** 2
    assert Rows(np.ones(8_000), correct, passage=passage).at(1).effect == pytest.approx(effect, rel=0.12)


def test_a_blank_label_is_wrong_unless_the_labels_are_a_random_sample():
    rows = Rows(np.array([1, 1, 1, np.nan]), np.array([1, 0, np.nan, np.nan]))
    counted, sampled = rows.at(1)[0], replace(rows, sampled=~np.isnan(rows.correct)).at(1)[0]
    assert [(s.rows, s.tested, s.wrong, s.blank) for s in (counted, sampled)] == [(3, 3, 2, 1), (3, 2, 1, 0)]


def test_an_item_stays_in_one_cluster_and_few_passages_are_no_clusters():
    names = [f"p{row // 3:02}" for row in range(90)]
    item = np.r_[np.arange(89), 0]
    assert find_clusters(item, names).passage.tolist() == [row // 3 for row in range(89)] + [0]
    few = find_clusters(None, names[:30])
    assert (few.passage, few.too_few_passages) == (None, 10)
    assert find_clusters(None, ["a", "b", None]).too_few_passages is None


def test_a_fit_gets_half_of_few_items_and_keeps_those_that_it_had():
    keys = [f"{number:010}" for number in range(16_000)]
    first = choosing_keys(keys[:1_000], 42, choosing_share(1_000))
    earlier = {key for key, chosen in zip(keys, first, strict=False) if chosen}
    later = choosing_keys(keys, 42, choosing_share(16_000), earlier)
    assert first.mean() == pytest.approx(0.5, abs=0.04)
    assert later[1_000:].mean() == pytest.approx(0.125, abs=0.01)
    assert (later[:1_000] == first).all()
