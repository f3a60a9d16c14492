from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from confscreen.analysis.choosing.signal_ranking import Candidate, choose_signal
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


@pytest.mark.parametrize(("missing", "excluded"), [(30, False), (31, True)])
def test_a_signal_that_is_often_missing_cannot_win(missing, excluded):
    assert (choose(patchy=signal(3, 1, missing)).recommended is None) == excluded


def test_the_held_out_items_have_no_part_in_the_choice():
    rivals = {"a": signal(1.2, 1), "b": signal(1, 2)}
    for name, own in rivals.items():
        blanked = replace(own, confidence=np.where(CHOICE, own.confidence, np.nan))
        assert choose(**rivals | {name: blanked}).chosen == choose(**rivals).chosen


def test_a_winner_that_fails_when_held_out_is_not_replaced():
    result = choose(lucky=signal(3 * CHOICE - 0.2, 1), plain=signal(1, 2))
    assert (result.chosen, result.recommended) == ("lucky", None)
    assert "held out" in result.reason


def test_more_right_answers_outweigh_a_better_auroc2():
    rng = np.random.default_rng(5)
    correct = rng.random(N) < 0.9
    accurate = Candidate(correct.astype(float), rng.normal(size=N) + 1.2 * correct, Kind.SCORE)
    result = choose(sharp=signal(2, 1), accurate=accurate)
    assert result.recommended == "accurate"
    assert result.signals[0].choice_auroc2 < result.signals[1].choice_auroc2


def test_risk_is_the_mean_over_all_coverages_with_unread_items_last_and_wrong():
    own = signal(1.5, 1, missing=10)
    values, wrong = own.confidence[CHOICE], (~CORRECT | ~own.usable)[CHOICE]
    running = np.cumsum(wrong[np.argsort(-values)]) / np.arange(1, len(wrong) + 1)
    assert choose(own=own).signals[0].choice_risk == pytest.approx(running.mean())
    copies = Candidate(*(np.repeat(part, 3) for part in (own.correct, own.confidence)), Kind.SCORE)
    copies = replace(copies, item=np.repeat(np.arange(N), 3))
    assert choose(own=copies).signals[0].choice_risk == pytest.approx(running.mean())


@pytest.mark.parametrize(
    ("noise", "cost", "winner"), [(0.2, 20, "cheap"), (0.2, 95, "best"), (3, 20, "best")]
)
def test_the_cheaper_system_wins_only_where_they_are_not_told_apart(noise, cost, winner):
    best = replace(signal(2, 1), cost=100)
    blurred = best.confidence + noise * np.random.default_rng(3).normal(size=N)
    result = choose(best=best, cheap=replace(best, confidence=blurred, cost=cost))
    risks = {row.name: row.choice_risk for row in result.signals}
    assert risks["best"] < risks["cheap"]
    assert result.recommended == result.signals[0].name == winner
    assert ("costs less than best" in result.reason) == (winner == "cheap")


def test_noise_is_rarely_recommended():
    runs = [choose(**{f"s{i}": signal(0, 100 * run + i + 1) for i in range(6)}) for run in range(20)]
    assert sum(run.recommended is not None for run in runs) <= 1


def test_nothing_to_choose_from():
    assert choose().recommended is None
    assert "missing on 300 of 300" in choose(blank=signal(1, 1, missing=100)).signals[0].excluded
