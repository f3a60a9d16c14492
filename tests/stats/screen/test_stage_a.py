from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from support.samples import from_table, simulate, small_samples

from confscreen.stats.counts import Counts
from confscreen.stats.screen.permutation_test import approximate_p
from confscreen.stats.screen.stage_a import screen
from confscreen.stats.terms import Kind, Protocol


def binary(*table, **options):
    return screen(*from_table(*table), kind=Kind.BINARY, n_resamples=500, **options)


def graded(correct, confidence, kind=Kind.PROBABILITY, **options):
    return screen(correct, confidence, kind=kind, n_resamples=500, **options)


@given(st.tuples(*[st.integers(1, 150)] * 4))
def test_indices_and_evidence_against_scipy_and_statsmodels(table):
    a, b, c, d = table
    result = binary(*table)
    assert (result.L.low, result.L.high) == pytest.approx(proportion_confint(b, b + d, method="wilson"))
    assert (result.Fp.low, result.Fp.high) == pytest.approx(proportion_confint(c, a + c, method="wilson"))
    wald = confint_proportions_2indep(c, a + c, d, b + d, method="wald")
    assert (result.RBS.low, result.RBS.high) == pytest.approx(wald)
    r = stats.pearsonr(*(column.astype(float) for column in from_table(*table)))
    expected = r.statistic, *r.confidence_interval(), r.pvalue
    assert (result.r.value, result.r.low, result.r.high, result.r_p) == pytest.approx(expected, abs=1e-7)
    fisher = stats.fisher_exact([[a, b], [c, d]], "greater" if a * d >= b * c else "less")
    assert result.evidence_p == pytest.approx(fisher.pvalue)


@pytest.mark.parametrize(
    ("table", "portable", "saturation"),
    [
        ((300, 50, 50, 100), "Valid", "Valid"),
        ((300, 50, 50, 4), "Insufficient", "Insufficient"),
        ((70, 21, 30, 9), "Valid", "Valid"),  # RBS is exactly 0
        ((70, 21, 31, 9), "Indeterminate", "Indeterminate"),
        ((285, 95, 15, 5), "Indeterminate", "Indeterminate"),  # L is exactly .95
        ((285, 94, 15, 5), "Valid", "Valid"),
        ((600, 380, 200, 20), "Invalid", "Invalid"),  # L clearly past
        ((20, 5, 20, 30), "Indeterminate", "Indeterminate"),  # Fp is exactly .50
        ((100, 5, 100, 30), "Invalid", "Invalid"),
        ((20, 190, 20, 10), "Invalid", "Invalid"),  # clear L outranks unclear Fp
        ((7500, 8000, 2500, 2000), "Invalid", "Indeterminate"),  # RBS is exactly .05
        ((7499, 8000, 2501, 2000), "Invalid", "Invalid"),
        ((170, 20, 5, 5), "Valid", "Valid"),  # exactly 95% on one side
        ((171, 20, 5, 5), "Valid", "Invalid"),
    ],
)
def test_tiers_at_their_boundaries(table, portable, saturation):
    result = binary(*table)
    assert (result.tier, result.tier_portable, result.tier_saturation) == (portable, portable, saturation)
    assert binary(*table, protocol=Protocol.SATURATION).tier == saturation


@given(small_samples())
def test_portable_cut_is_the_median(sample):
    correct, confidence = sample
    assume(len(correct))
    result = graded(*sample)
    assert result.cut == pytest.approx(np.median(confidence))
    high = confidence >= result.cut
    assert (result.a, result.b) == ((high & correct).sum(), (high & ~correct).sum())


def test_which_cut_is_used():
    sample = simulate()
    assert graded(*sample, protocol=Protocol.SATURATION).cut == 0.5
    assert graded(*sample, kind=Kind.SCORE, protocol=Protocol.SATURATION).cut == np.median(sample[1])
    assert graded(*sample, cut=0.0).d == 0
    assert np.isnan(binary(9, 9, 9, 9, cut=2.0).cut)


def test_two_values_are_degenerate_only_when_graded():
    assert graded(*from_table(300, 50, 50, 100, 0.9, 0.1)).tier_saturation == "Invalid"


def test_saturated_signal_gets_the_exact_permutation_p():
    confidence = np.r_[0.2, 0.5, 0.8, np.ones(21)]
    wrong = [0, 2, 5, 6, 7]
    ranks = stats.rankdata(confidence)
    exact = np.mean([sum(chosen) <= ranks[wrong].sum() for chosen in combinations(ranks, 5)])
    result = graded(~np.isin(np.arange(24), wrong), confidence)
    assert result.evidence_p == pytest.approx(exact)
    assert result.evidence == "inconclusive"  # the plain normal approximation gives p = .02


@pytest.mark.parametrize("seed", range(12))
def test_small_samples_get_the_p_of_all_possible_shuffles(seed):
    rng = np.random.default_rng(seed)
    confidence, rare = rng.choice(5, 16, p=rng.dirichlet(np.ones(5))) / 4, rng.permutation(16) < 5
    ranks = stats.rankdata(confidence)
    sums, seen = np.array([sum(chosen) for chosen in combinations(ranks, 5)]), ranks[rare].sum()
    tails = [(sums >= seen).mean(), (sums <= seen).mean()]
    expected = tails[int(seen < sums.mean())] if seen != sums.mean() else None
    for correct in (rare, ~rare):
        p = graded(correct, confidence).evidence_p
        assert p >= 0.5 if expected is None else p == pytest.approx(expected)


def test_rounded_ranks_leave_the_p_of_many_shuffles():
    correct, confidence = simulate(900, auroc=0.66, accuracy=0.985, seed=4)
    confidence, rng = np.minimum(confidence, 0.7), np.random.default_rng(0)
    ranks = stats.rankdata(confidence)
    sums = np.array([rng.choice(ranks, (~correct).sum(), replace=False).sum() for _ in range(8_000)])
    expected = (sums <= ranks[~correct].sum()).mean()
    assert graded(correct, confidence).evidence_p == pytest.approx(
        expected, abs=3 * np.sqrt(expected / 8_000)
    )


@pytest.mark.parametrize(("auroc", "decimals"), [(0.52, None), (0.55, 1), (0.44, None), (0.6, 1)])
def test_spread_signal_agrees_with_mann_whitney(auroc, decimals):
    correct, confidence = simulate(auroc=auroc, decimals=decimals)
    expected = stats.mannwhitneyu(confidence[correct], confidence[~correct]).pvalue / 2
    assert graded(correct, confidence).evidence_p == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("table", [(480, 29, 11, 4), (424, 48, 40, 12), (20, 80, 30, 60), (29, 480, 4, 11)])
def test_approximation_is_close_to_fishers_test(table):
    counts = Counts.of(*from_table(*table))
    assert approximate_p(counts.right, counts.wrong) == pytest.approx(binary(*table).evidence_p, abs=0.004)


@pytest.mark.parametrize(
    ("table", "evidence", "verdict", "style"),
    [
        ((350, 0, 0, 174), "informative", "interpret", None),
        ((350, 174, 0, 0), "uninformative", "stop", "blanket confidence"),
        ((0, 0, 350, 174), "uninformative", "stop", "blanket withdrawal"),
        ((350, 0, 0, 4), "inconclusive", "caution", "near-constant"),
        ((24, 71, 423, 6), "inverted", "stop", "inverted"),
        ((5100, 4900, 4900, 5100), "uninformative", "stop", None),  # significant, but too weak to use
        ((20, 0, 25, 40), "informative", "caution", "blanket withdrawal"),
        ((0, 0, 0, 0), "inconclusive", "caution", None),
    ],
)
def test_verdicts(table, evidence, verdict, style):
    result = binary(*table)
    assert (result.evidence, result.verdict, result.style) == (evidence, verdict, style)
    assert (result.next_step is None) == (verdict == "interpret")


def test_constant_low_confidence_is_not_called_blanket_confidence():
    assert graded(np.arange(50) < 20, np.zeros(50)).style == "near-constant"


def test_reason_gives_the_counts_and_next_step_the_cut_that_passes():
    correct, confidence = simulate()
    result = graded(correct, 0.5 + confidence / 2, protocol=Protocol.SATURATION)
    assert result.verdict == "stop"
    assert "524 of 524 answers come with high confidence (0.5 or more)" in result.reason
    named = float(result.next_step.split("median, ")[1].split(". ")[0])
    assert (
        graded(correct, 0.5 + confidence / 2, protocol=Protocol.SATURATION, cut=named).verdict == "interpret"
    )


def test_items_needed_settle_the_verdict_about_four_times_in_five():
    table = np.array([42, 16, 18, 14])
    result = binary(*table)
    assert result.verdict == "caution"
    studies = np.random.default_rng(0).multinomial(90 + result.items_needed, table / 90, size=200)
    assert 0.7 < np.mean([binary(*study).verdict != "caution" for study in studies]) < 0.92


def test_no_number_of_items_is_promised_without_a_wrong_answer():
    result = binary(80, 0, 20, 0)
    assert result.items_needed is None
    assert "harder items" in result.next_step
