from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar

from confscreen.stats.selection import Candidate, choose_signal
from confscreen.stats.terms import Kind

N = 600
CHOICE = np.arange(N) < N // 2
CORRECT = np.random.default_rng(0).random(N) < 0.6


def signal(strength, seed, missing=0):
    confidence = np.random.default_rng(seed).normal(size=N) + strength * CORRECT
    confidence[np.arange(N) % 100 < missing] = np.nan
    return Candidate(CORRECT.astype(float), confidence, Kind.SCORE)


def choose(**candidates):
    return choose_signal(candidates, CHOICE, n_resamples=200)


def test_best_signal_is_reported_on_the_held_out_items():
    good, weak = signal(1.5, 1), signal(0.7, 2, missing=10)
    result = choose(noise=signal(0, 3), weak=weak, good=good)
    assert result.recommended == "good"
    assert [row.name for row in result.signals] == ["good", "weak", "noise"]
    best, second, _ = result.signals
    assert best.choice_auroc2 == pytest.approx(roc_auc_score(CORRECT[CHOICE], good.confidence[CHOICE]))
    assert best.held_out_auroc2.value == pytest.approx(
        roc_auc_score(CORRECT[~CHOICE], good.confidence[~CHOICE])
    )
    shared = ~CHOICE & weak.usable
    areas = [roc_auc_score(CORRECT[shared], one.confidence[shared]) for one in (weak, good)]
    assert second.difference.value == pytest.approx(areas[0] - areas[1])
    assert second.difference.high < 0
    assert (second.usable_share, second.accuracy) == pytest.approx((0.9, CORRECT.mean()))


@pytest.mark.parametrize(("missing", "winner"), [(30, "patchy"), (31, "plain")])
def test_a_signal_that_is_often_missing_cannot_win(missing, winner):
    assert choose(patchy=signal(3, 1, missing), plain=signal(1, 2)).recommended == winner


def test_an_ineligible_signal_cannot_win():
    assert choose(barred=replace(signal(3, 1), eligible=False), plain=signal(1, 2)).recommended == "plain"


def test_a_winner_that_fails_when_held_out_is_not_replaced():
    result = choose(lucky=signal(3 * CHOICE - 0.2, 1), plain=signal(1, 2))
    assert (result.chosen, result.recommended) == ("lucky", None)
    assert "held out" in result.reason


@pytest.mark.parametrize(("gained", "named"), [(0, False), (20, False), (22, False), (23, True), (90, True)])
def test_a_recommendation_says_what_it_costs_in_accuracy(gained, named):
    correct = CORRECT.copy()
    correct[np.flatnonzero(CORRECT)[:10]] = False
    correct[np.flatnonzero(~CORRECT)[:gained]] = True
    wordy = Candidate(correct.astype(float), np.random.default_rng(2).normal(size=N) + correct, Kind.SCORE)
    result = choose(terse=signal(3, 1), wordy=wordy)
    assert result.recommended == "terse"
    assert named == (gained > 10 and mcnemar([[0, 10], [gained, 0]]).pvalue < 0.05)
    assert named == ("wordy" in result.reason)
    assert named == (f"{CORRECT.mean():.0%} against {correct.mean():.0%}" in result.reason)


def test_signals_on_the_same_answers_cost_no_accuracy():
    assert "less often right" not in choose(good=signal(3, 1), weak=signal(1, 2)).reason


def test_noise_is_rarely_recommended():
    runs = [choose(**{f"s{i}": signal(0, 100 * run + i + 1) for i in range(6)}) for run in range(20)]
    assert sum(run.recommended is not None for run in runs) <= 1


def test_nothing_to_choose_from():
    assert choose().recommended is None
    assert "missing on 600 of 600" in choose(blank=signal(1, 1, missing=100)).signals[0].excluded
