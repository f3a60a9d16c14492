import numpy as np
import pytest
from scipy.stats import ks_2samp

from confscreen.certify.rows import Rows
from confscreen.certify.shift import ShiftWatch, Spread, shift_in


def spread_of(values, **more):
    return Spread.of(Rows(values, np.ones(len(values)), **more))


def alarms(spread, traffic, window=None):
    watch = ShiftWatch(spread, window)
    watch.add(traffic)
    return watch.gap is not None


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize("window", [None, 1_000])
def test_traffic_like_the_rows_rarely_raises_an_alarm(decimals, window):
    rng = np.random.default_rng(0)

    def draw(n):
        return np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n).round(decimals))

    assert sum(alarms(spread_of(draw(200)), draw(8_000), window) for _ in range(40)) <= 2


def test_passages_that_come_whole_raise_no_alarm():
    rng = np.random.default_rng(0)

    def draw(passages):
        return np.repeat(rng.normal(size=passages), 20) + 0.3 * rng.normal(size=20 * passages)

    passage = np.arange(1_000) // 20
    assert not any(alarms(spread_of(draw(50), passage=passage), draw(100)) for _ in range(20))


def test_the_gap_is_that_of_kolmogorov_and_smirnov():
    rng = np.random.default_rng(0)
    rows, traffic = rng.normal(size=400), rng.normal(-1, size=200)
    assert shift_in(spread_of(rows), traffic) == pytest.approx(ks_2samp(rows, traffic).statistic, abs=0.025)
    assert alarms(spread_of(rows), traffic)


def test_a_late_shift_a_higher_value_and_missing_values_are_noticed():
    rng = np.random.default_rng(0)
    spread, traffic = (
        spread_of(rng.normal(size=400)),
        np.r_[rng.normal(size=20_000), rng.normal(1, size=1_000)],
    )
    assert alarms(spread, traffic, 1_000) and not alarms(spread, traffic)
    assert alarms(spread, np.where(rng.random(400) < 0.5, np.nan, rng.normal(size=400)))
    assert alarms(spread_of(np.full(400, 0.9)), np.full(100, 0.95))
