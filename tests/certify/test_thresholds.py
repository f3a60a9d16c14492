import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest
from support.samples import from_table, simulate

from confscreen.certify import thresholds
from confscreen.certify.looks import look_share
from confscreen.certify.promise import Basis
from confscreen.certify.rows import Rows
from confscreen.certify.sequence import run_tests
from confscreen.certify.thresholds import certify
from confscreen.stats.threshold_labels import AS_GIVEN

VALUES = (np.arange(1_000) + 0.5) / 1_000


def rows(correct, confidence):
    return Rows(confidence, correct * 1.0)


def draw(rates, n, rng):
    level = rng.integers(len(VALUES), size=n)
    return rows(rng.random(n) >= rates[level], VALUES[level])


SAMPLES = st.builds(
    lambda n, decimals, seed: simulate(n, auroc=0.88, decimals=decimals, seed=seed),
    st.integers(60, 5_000),
    st.sampled_from([0, 1, 2, None]),
    st.integers(0, 10**6),
)
RISKS = st.sampled_from([0.005, 0.05, 0.1, 0.3, 0.7])


@given(SAMPLES, RISKS, st.booleans(), st.integers(1, 4), st.integers(1, 3))
def test_the_levels_of_all_tests_sum_to_the_looks_share_of_delta(sample, risk, guided, look, steps):
    spent = []

    def recording(answered, plan, risk):
        tests = run_tests(answered, plan, risk)
        # Each level ends at a failure, or after the last test.
        spent.extend(test.level for test in tests if not test.passed or test is tests[-1])
        return tests

    choosing = np.arange(len(sample[0])) % 2 == 0 if guided else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(thresholds, "run_tests", recording)
        for step in range(1, steps + 1):
            basis = Basis(look=look, step=step, steps=steps)
            certify(rows(*sample), choosing, risk=risk, delta=0.05, basis=basis)
    assert sum(spent) == pytest.approx(0.05 * look_share(look))


def test_the_looks_share_delta_and_the_first_gets_most():
    assert 0.999 < sum(map(look_share, range(1, 10_000))) <= 1
    assert look_share(1) > 0.5


@given(SAMPLES, RISKS)
def test_every_offer_is_as_counted_by_hand_and_passes_an_exact_test(sample, risk):
    correct, confidence = sample
    menu = certify(rows(*sample), risk=risk)
    assert (np.diff([offer.risk for offer in menu.offers]) > 0).all()
    assert (np.diff([offer.coverage for offer in menu.offers]) >= 0).all()
    assert (menu.asked in menu.offers) == (menu.asked.threshold is not None)
    for offer in menu.offers:
        kept = correct[confidence >= offer.threshold]
        assert (offer.n_answered, offer.error) == (len(kept), pytest.approx(1 - kept.mean()))
        assert offer.coverage == pytest.approx(len(kept) / len(correct))
        assert binomtest(int((~kept).sum()), len(kept), offer.risk, alternative="less").pvalue < 0.04
        assert offer.error < offer.error_high <= offer.risk
        assert offer.reason.startswith("No abstention is needed") == (len(kept) == len(correct))
        assert (confidence >= float(offer.label)).sum() == len(kept)


@pytest.mark.parametrize("guided", [False, True])
@pytest.mark.parametrize(
    "rates",
    [
        0.101 + 0 * VALUES,
        0.3 * (1 - VALUES),
        np.where(VALUES > 0.8, 0.3, 0.052),
        0.102 + 0.1 * np.sin(60 * (1 - VALUES)),
    ],
    ids=["just over", "falling", "worst at the top", "waving"],
)
def test_all_offers_hold_together(rates, guided):
    rng, choosing = np.random.default_rng(0), np.arange(600) < 200 if guided else None
    menus = [certify(draw(rates, 600, rng), choosing, delta=0.2) for _ in range(100)]
    broken = [any(rates[o.threshold <= VALUES].mean() > o.risk for o in m.offers) for m in menus]
    assert all(menu.offers for menu in menus)
    assert binom.sf(sum(broken) - 1, 100, 0.2 * look_share(1)) > 0.02


def test_one_threshold_is_the_plain_exact_bound():
    result = certify(rows(*from_table(190, 10, 0, 0))).asked
    exact = binomtest(10, 200, alternative="less").proportion_ci(1 - 0.05 * 0.8 * 0.9)
    assert result.error_high == pytest.approx(exact.high)
    assert result.reason == (
        "No abstention is needed: at most 10% of answers wrong, with 95% confidence, on traffic like these "
        "rows, by the given labels. Coverage is 100%."
    )


def test_a_bad_top_does_not_hide_a_safe_lower_threshold():
    assert certify(rows(*from_table(40, 20, 930, 10))).asked.coverage == 1


def test_few_flawless_answers_suffice():
    assert certify(rows(np.arange(1_000) < 60, np.linspace(1, 0, 1_000))).asked.n_answered >= 55


def test_after_a_stop_only_answering_everything_is_offered():
    assert not certify(rows(*from_table(300, 5, 100, 200)), risk=0.05, stopped=True).asked.n_answered
    assert certify(rows(*from_table(300, 5, 100, 2)), stopped=True).asked.coverage == 1


def test_choosing_rows_certify_nothing_but_may_veto():
    rng, choosing = np.random.default_rng(1), np.arange(2_000) < 1_000
    sound = draw(0.5 * (1 - VALUES) ** 2, 2_000, rng)
    asked = certify(sound, choosing).asked
    assert (asked.n, asked.n_answered) == (1_000, (sound.sureness[~choosing] >= asked.threshold).sum())
    # One popular question, which is wrong and fairly sure, fell among the choosing rows.
    sound.sureness[:300], sound.correct[:300] = 0.55, 0
    assert asked.threshold < 0.55 < certify(rows(sound.correct, sound.sureness), choosing).asked.threshold


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ((28, 0, 0, 0), "at least 32 answers"),
        ((60, 40, 50, 50), "40 of 100"),
        ((48, 2, 0, 50), "more labelled"),
    ],
)
def test_no_threshold_says_why(table, words):
    result = certify(rows(*from_table(*table))).asked
    assert (result.threshold, result.coverage) == (None, 0)
    assert words in result.reason


def test_the_items_asked_for_mostly_suffice_at_the_next_look():
    rng, rates = np.random.default_rng(3), 0.03 + 0.4 * (1 - VALUES) ** 2
    needs = [m.more_items for m in (certify(draw(rates, 120, rng)) for _ in range(40)) if m.more_items]
    again = [certify(draw(rates, 120 + more, rng), basis=Basis(look=2)).asked for more in needs]
    assert len(needs) > 15 and np.mean([asked.threshold is not None for asked in again]) > 0.5


@pytest.mark.filterwarnings("error")
def test_a_tiny_group_whose_rows_all_choose_gets_no_forecast_and_no_warning():
    result = certify(rows(np.ones(2), VALUES[:2]), np.ones(2, dtype=bool), risk=0.5)
    assert (result.asked.threshold, result.more_items) == (None, None)


def test_a_risk_out_of_reach_gets_the_lowest_that_is_not_and_none_over_a_half():
    result = certify(draw(0.25 + 0.4 * (1 - VALUES), 1_000, np.random.default_rng(4)))
    assert (result.asked.threshold, result.more_items) == (None, None)
    assert 0.25 < result.lowest_risk <= 0.5
    assert f"certified is {100 * result.lowest_risk:g}%" in result.reason
    assert not certify(draw(0.9 + 0 * VALUES, 1_000, np.random.default_rng(4))).offers


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [0, 1, 5, 100_000])
@pytest.mark.parametrize("rate", [0, 1])
@pytest.mark.parametrize("guided", [False, True])
def test_extreme_samples(n, rate, guided):
    choosing = np.arange(n) % 2 == 0 if guided else None
    result = certify(draw(rate + 0 * VALUES, n, np.random.default_rng(0)), choosing)
    assert (result.asked.threshold is not None) == (n > 5 and not rate)


def test_a_thresholds_label_has_no_floating_point_tail():
    assert AS_GIVEN.label(-0.759508775, np.array([-1, -0.759508775])) == "-0.7596"
