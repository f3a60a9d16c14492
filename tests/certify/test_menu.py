import numpy as np
import pytest
from confscreen.certify.answering import Answerable
from confscreen.certify.menu import certify_menu
from scipy.stats import binom, binomtest

from confscreen.certify.recheck import Standing, recheck

VALUES = (np.arange(1_000) + 0.5) / 1_000


def draw(rates, n, rng, copies=1):
    level = rng.integers(len(VALUES), size=n)
    parts = (rng.random(n) >= rates[level]).astype(float), VALUES[level], np.arange(n)
    return Answerable.of(*(np.repeat(part, copies) for part in parts))


def menu(rates, n, rng, copies=1, **options):
    return certify_menu(draw(rates, n, rng, copies), draw(rates, n, rng, copies), **options)


@pytest.mark.parametrize(
    "rates",
    [0.101 + 0 * VALUES, 0.6 * (1 - VALUES), np.where(VALUES > 0.8, 0.3, 0.052)],
    ids=["just over", "falling", "worst at the top"],
)
def test_all_offers_hold_together(rates):
    rng = np.random.default_rng(0)
    menus = [menu(rates, 400, rng, delta=0.1) for _ in range(150)]
    broken = [any(rates[o.threshold <= VALUES].mean() > o.risk for o in m.offers) for m in menus]
    assert all(m.offers for m in menus)
    assert binom.sf(sum(broken) - 1, 150, 0.1) > 0.05


def test_offers_rise_in_risk_and_coverage_and_are_counted_on_the_held_out_items():
    rng, rates = np.random.default_rng(1), 0.7 * (1 - VALUES) ** 2
    choosing, held_out = draw(rates, 1_500, rng), draw(rates, 1_500, rng)
    result = certify_menu(choosing, held_out)
    assert result.asked in result.offers and len(result.offers) > 2
    assert (result.lowest_risk, result.more_items) == (result.offers[0].risk, None)
    assert (np.diff([(offer.risk, offer.coverage) for offer in result.offers], axis=0) > 0).all()
    for offer in result.offers:
        kept = held_out.correct[held_out.sureness >= offer.threshold]
        assert (offer.n_answered, offer.error) == (len(kept), pytest.approx(1 - kept.mean()))
        assert binom.cdf((~kept).sum(), len(kept), offer.risk) < 0.05
        assert offer.error < offer.error_high <= offer.risk


def test_copies_of_an_item_certify_no_more_than_the_item():
    once, thrice = (menu(0.5 * (1 - VALUES), 200, np.random.default_rng(2), k, risk=0.2) for k in (1, 3))
    assert once.asked.n == thrice.asked.n == 200
    assert thrice.asked.coverage == pytest.approx(once.asked.coverage, abs=0.02)


def test_the_items_asked_for_mostly_suffice():
    rng, rates = np.random.default_rng(3), 0.03 + 0.4 * (1 - VALUES) ** 2
    short = [m for m in (menu(rates, 100, rng) for _ in range(40)) if m.asked.threshold is None]
    needs = [m.more_items for m in short if m.more_items]
    assert len(needs) > 15 and "more labelled items" in next(m.reason for m in short if m.more_items)
    assert np.mean([menu(rates, 100 + more // 2, rng).asked.threshold is not None for more in needs]) > 0.5


def test_a_risk_out_of_reach_gets_the_lowest_that_is_not():
    result = menu(0.35 + 0.4 * (1 - VALUES), 1_000, np.random.default_rng(4))
    assert (result.asked.threshold, result.more_items) == (None, None)
    assert 0.35 < result.lowest_risk < 0.6
    assert f"certified is {100 * result.lowest_risk:g}%" in result.reason


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [0, 1, 5, 100_000])
@pytest.mark.parametrize("rate", [0, 1])
def test_extreme_samples(n, rate):
    result = menu(rate + 0 * VALUES, n, np.random.default_rng(0))
    assert (result.asked.threshold is not None) == (n > 5 and not rate)


def standing(wrong, n, copies=1):
    item = np.repeat(np.arange(n), copies)
    return recheck(item >= wrong, np.ones(len(item), dtype=bool), item, risk=0.1, delta=0.05).standing


@pytest.mark.parametrize("n", [10, 60, 250])
def test_a_promise_is_broken_by_the_exact_test(n):
    for wrong in range(n // 4 + 3):
        expected = binomtest(wrong, n, 0.1, alternative="greater").pvalue <= 0.05
        assert (standing(wrong, n) is Standing.BROKEN) == expected
        assert standing(wrong, n, copies=4) is standing(wrong, n)


@pytest.mark.parametrize(
    ("wrong", "n", "expected"),
    [
        (0, 0, "too few"),
        (0, 15, "too few"),
        (80, 1_000, "holds"),
        (105, 1_000, "too few"),
        (170, 1_000, "broken"),
    ],
)
def test_standings(wrong, n, expected):
    assert standing(wrong, n) == expected
