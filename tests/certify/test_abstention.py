import numpy as np
import pytest
from confscreen.certify.abstention import abstention
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest
from support.samples import from_table, simulate

from confscreen.errors import UserError
from confscreen.stats.threshold_labels import AS_GIVEN


@given(
    st.integers(20, 1_500),
    st.sampled_from([0, 1, 2, None]),
    st.sampled_from([0.05, 0.1, 0.3]),
    st.integers(0, 10**6),
)
def test_coverage_is_never_below_bonferronis(n, decimals, risk, seed):
    correct, confidence = simulate(n, auroc=0.88, decimals=decimals, seed=seed)
    kept = confidence >= np.unique(confidence)[:, None]
    passing = binom.cdf((kept & ~correct).sum(1), kept.sum(1), risk) <= 0.05 / len(kept)
    result = abstention(correct, confidence, risk=risk)
    assert result.coverage >= kept.mean(1)[passing].max(initial=0)
    if result.threshold is not None:
        answered = confidence >= result.threshold
        assert (result.coverage, result.error) == pytest.approx(
            (answered.mean(), 1 - correct[answered].mean())
        )
        assert result.error < result.error_high <= risk
        assert result.reason.startswith("No abstention is needed") == answered.all()
    if result.threshold is not None and not answered.all():
        printed = float(result.reason.split("≥ ")[1].split(":")[0])
        assert ((confidence >= printed) == answered).all()


@pytest.mark.parametrize("levels", [5, 100_000])
@pytest.mark.parametrize(
    "error_rate",
    [lambda x: 0.101 + 0 * x, lambda x: 0.3 * (1 - x), lambda x: np.where(x > 0.8, 0.3, 0.052)],
    ids=["just over", "falling", "worst at the top"],
)
def test_true_risk_rarely_exceeds_the_target(error_rate, levels):
    rng, values = np.random.default_rng(0), (np.arange(levels) + 0.5) / levels
    rates, failures = error_rate(values), 0
    for _ in range(200):
        level = rng.integers(levels, size=500)
        threshold = abstention(rng.random(500) >= rates[level], values[level], delta=0.1).threshold
        failures += threshold is not None and rates[values >= threshold].mean() > 0.1
    assert failures <= 20


def test_one_threshold_is_the_plain_exact_bound():
    result = abstention(*from_table(190, 10, 0, 0))
    assert result.error_high == pytest.approx(binomtest(10, 200, alternative="less").proportion_ci().high)
    assert result.reason == (
        "No abstention is needed: at most 10% wrong, with 95% confidence, at 100% coverage."
    )


def test_a_bad_top_does_not_hide_a_safe_lower_threshold():
    assert abstention(*from_table(40, 20, 930, 10)).coverage == 1


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ((28, 0, 0, 0), "at least 29 items"),
        ((60, 40, 50, 50), "40 wrong of 100"),
        ((46, 4, 0, 50), "more may"),
    ],
)
def test_no_threshold_says_why(table, words):
    result = abstention(*from_table(*table))
    assert (result.threshold, result.coverage) == (None, 0)
    assert words in result.reason


@pytest.mark.parametrize("options", [{"risk": 10}, {"risk": 0}, {"delta": 1}, {"delta": float("nan")}])
def test_shares_outside_zero_to_one_are_refused(options):
    with pytest.raises(UserError, match="between 0 and 1"):
        abstention(*simulate(), **options)


def test_a_thresholds_label_has_no_floating_point_tail():
    assert AS_GIVEN.label(-0.759508775, np.array([-1, -0.759508775])) == "-0.7596"
