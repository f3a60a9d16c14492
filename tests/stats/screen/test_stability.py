import numpy as np
import pytest
from support.samples import from_table, simulate

from confscreen.stats.screen.stability import stability
from confscreen.stats.screen.stage_a import screen
from confscreen.stats.terms import Kind, Protocol


def run(correct, confidence, kind=Kind.PROBABILITY, **options):
    return stability(correct, confidence, kind=kind, first_half=np.arange(len(correct)) % 2 == 0, **options)


@pytest.mark.parametrize(("protocol", "decimals"), [(Protocol.PORTABLE, None), (Protocol.SATURATION, 1)])
def test_rates_are_those_of_screening_each_part(protocol, decimals):
    correct, confidence = simulate(200, auroc=0.62, decimals=decimals, seed=3)

    def screened(rows):
        return screen(
            correct[rows], confidence[rows], kind=Kind.PROBABILITY, protocol=protocol, n_resamples=100
        )

    result, whole = run(correct, confidence, protocol=protocol), screened(slice(None))
    assert (result.tier, result.verdict) == (whole.tier, whole.verdict)
    assert result.first_half == screened(slice(0, None, 2)).tier
    assert result.second_half == screened(slice(1, None, 2)).tier
    rng = np.random.default_rng(1)
    halves = [[screened(rows) for rows in rng.permutation(200).reshape(2, 100)] for _ in range(100)]
    parts = [part for pair in halves for part in pair]
    at_100 = next(point for point in result.subsamples if point.n == 100)
    assert result.split_agreement == pytest.approx(np.mean([a.tier == b.tier for a, b in halves]), abs=0.13)
    assert at_100.tier_agreement == pytest.approx(np.mean([p.tier == whole.tier for p in parts]), abs=0.1)
    same_verdict = np.mean([part.verdict == whole.verdict for part in parts])
    assert at_100.verdict_agreement == pytest.approx(same_verdict, abs=0.1)


@pytest.mark.parametrize("protocol", Protocol)
@pytest.mark.parametrize(("n", "decimals"), [(524, 1), (1_500, None)])
def test_tier_at_each_cut_is_the_screens(protocol, n, decimals):
    sample = simulate(n, decimals=decimals)
    cuts = run(*sample, protocol=protocol, n_splits=10).cuts
    assert len(cuts) == min(len(set(sample[1])), 200)
    for point in cuts[:: len(cuts) // 10]:
        expected = screen(*sample, kind=Kind.PROBABILITY, protocol=protocol, cut=point.cut, n_resamples=10)
        assert (point.tier, point.L, point.Fp) == (expected.tier, expected.L.value, expected.Fp.value)


def test_a_saturated_signal_is_always_invalid():
    result = run(*from_table(388, 112, 0, 0), kind=Kind.BINARY, protocol=Protocol.SATURATION)
    assert (result.halves_agree, result.split_agreement, result.cuts) == (True, 1, ())
    assert {(point.tier_agreement, point.verdict_agreement) for point in result.subsamples} == {(1, 1)}
