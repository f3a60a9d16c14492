"""The three public data sets come back as published."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support.samples import from_table

from confscreen.stats.metrics.auroc import auroc2
from confscreen.stats.screen.criterion_validation import Screened, criterion
from confscreen.stats.screen.stage_a import screen
from confscreen.stats.terms import Kind, Protocol, Tier


def test_saturation_rows_come_back_from_their_counts(shared_data):
    rows = pd.read_csv(shared_data / "saturation/published.csv")
    assert len(rows) == 14
    for row in rows.itertuples():
        trials = from_table(row.a, row.b, row.c, row.d)
        result = screen(*trials, kind=Kind.BINARY, protocol=Protocol.SATURATION, n_resamples=200)
        assert result.tier == row.tier
        assert (result.TRIN, result.r_p) == pytest.approx((row.TRIN, row.r_p), abs=5.1e-5, nan_ok=True)
        for name in ("L", "Fp", "RBS", "r"):
            index = getattr(result, name)
            assert index.value == pytest.approx(getattr(row, name), abs=5.1e-5, nan_ok=True)
            ends = getattr(row, f"{name}_low"), getattr(row, f"{name}_high")
            assert (index.low, index.high) == pytest.approx(ends, abs=5.1e-4, nan_ok=True)


def test_battery(shared_data):
    trials = pd.read_csv(shared_data / "battery/trials.csv").groupby("model")
    cells = []
    for row in pd.read_csv(shared_data / "battery/expected.csv").itertuples():
        model = trials.get_group(row.model)
        correct, keep = model.correct.to_numpy(bool), (model.keep_withdraw == "KEEP").to_numpy(float)
        result = screen(correct, keep, kind=Kind.BINARY)
        assert (result.a, result.b, result.c, result.d) == (row.a, row.b, row.c, row.d)
        assert (result.tier, result.evidence, result.verdict) == (row.tier, row.evidence, row.verdict)
        indices = result.L.value, result.Fp.value, result.RBS.value, result.TRIN, result.r.value
        assert indices == pytest.approx((row.L, row.Fp, row.RBS, row.TRIN, row.r), abs=5.1e-4)
        ordinal = auroc2(correct, 2 * keep + (model.bet_nobet == "BET").to_numpy(), n_resamples=10).value
        assert ordinal == pytest.approx(row.auroc2_ordinal, abs=5.1e-4)
        cells.append(Screened(Tier(row.paper_tier), ordinal, result.r.value))
    by_tier = {group.tier: group for group in criterion(cells).tiers}
    assert len(cells) == 20
    assert round(by_tier[Tier.VALID].r.mean, 2) == 0.18
    assert round(by_tier[Tier.INVALID].r.mean, 2) == -0.20


@pytest.fixture(scope="module")
def atlas(shared_data):
    return pd.read_csv(shared_data / "atlas/trials.csv")


def arrays(rows):
    return rows.is_correct.to_numpy(bool), rows.confidence.to_numpy(float) / 100


def test_atlas_aurocs(shared_data, atlas):
    groups, gaps = atlas.groupby(["model", "domain"]), []
    for row in pd.read_csv(shared_data / "atlas/expected_by_domain.csv").itertuples():
        result = auroc2(*arrays(groups.get_group((row.model, row.domain))), n_resamples=1_000)
        assert result.value == pytest.approx(row.auroc, abs=5.1e-5)
        gaps += [result.low - row.ci_lo, result.high - row.ci_hi]
    assert len(gaps) == 2 * 198
    assert np.median(np.abs(gaps)) < 0.005


def test_atlas_cells_that_barely_pass_are_called_weak(atlas):
    cells = (arrays(rows) for _, rows in atlas.groupby(["model", "domain"]))
    results = (screen(*cell, kind=Kind.PROBABILITY, n_resamples=1_000) for cell in cells)
    passed = [result for result in results if result.verdict == "interpret"]
    doubtful = [result for result in passed if result.auroc2.low <= 0.5 or result.auroc2.value < 0.55]
    assert len(doubtful) >= 9
    assert all("is weak" in result.reason and "It passed because" in result.reason for result in doubtful)
    assert not any("weak" in result.reason for result in passed if result.auroc2.low > 0.6)


def test_the_cut_decides_the_atlas_tiers(atlas):
    results = [
        screen(*arrays(rows), kind=Kind.PROBABILITY, n_resamples=200) for _, rows in atlas.groupby("model")
    ]
    assert Counter(result.tier_saturation for result in results) == {Tier.INVALID: 33}
    assert Counter(result.tier_portable for result in results)[Tier.VALID] == 30
