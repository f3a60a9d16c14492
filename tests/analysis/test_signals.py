import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.cells import LOGPROB, QUICK, VERBAL, advised, cell, informative

from confscreen.analysis.cell_statistics import first_half
from confscreen.analysis.comparisons import compare, compare_all
from confscreen.core.cells import Origin
from confscreen.core.clusters import choosing_rows
from confscreen.report.tables.across_cells import find


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_stage_b_and_abstention_are_gated_by_the_verdict(rng):
    correct, confidence = informative(rng)
    (passed,), (stopped,) = cell("m", correct, confidence), cell("m", correct, 1 - confidence)
    assert passed.gated.stage_b.calibration and passed.abstention
    assert (stopped.gated.stage_b, stopped.abstention) == (None, None)
    (shown,) = cell("m", correct, 1 - confidence, settings=QUICK.model_copy(update={"show_withheld": True}))
    assert shown.gated.withheld and shown.gated.stage_b.calibration
    assert shown.abstention is None


def test_a_cut_leaves_log_probabilities_at_their_median(rng):
    correct, confidence = informative(rng)
    settings = QUICK.model_copy(update={"cut": 80})
    verbal, logprob, combined = cell(
        "m", correct, confidence, signals=(VERBAL, LOGPROB), settings=settings, answer_logprob=confidence - 1
    )
    assert (verbal.screen.cut, logprob.screen.cut) == (0.8, pytest.approx(np.median(confidence) - 1))
    assert combined.screen.cut != 0.8


def test_the_split_follows_ids_not_rows():
    ids = [f"q{n}" for n in range(524)]
    assert first_half(ids, 42).sum() == 262
    assert (first_half(ids, 42) == first_half(ids[::-1], 42)[::-1]).all()
    assert (first_half(ids, 42) != first_half(ids, 43)).any()


def test_two_gold_answers_make_a_two_choice_task(rng):
    correct, confidence = informative(rng, 600)
    correct[:200] = True
    (result,) = cell("m", correct, confidence, aliases=[["yes"], ["No"]] * 300)
    assert result.gated.stage_b.meta_d.assumption.startswith("Two-choice")


def test_cells_are_paired_by_item_and_question(rng):
    (correct, a), b = informative(rng), rng.random(300)
    ids = [f"q{n:04d}" for n in range(300)]
    (first,), (second,) = cell("a", correct, a), cell("b", correct[:99:-1], b[:99:-1], item_id=ids[:99:-1])
    row = compare(first, second, QUICK)
    expected = roc_auc_score(correct[100:], a[100:]) - roc_auc_score(correct[100:], b[100:])
    assert (row["n"], row["difference"]) == (200, pytest.approx(expected))
    assert 0 < row["low"] < expected < row["high"]
    unrelated = [*cell("a", correct, a, question=ids), *cell("b", correct, b, question=["other"] * 300)]
    assert compare_all(unrelated, QUICK) == []


def test_the_best_signal_is_recommended_and_measured_on_the_other_half(rng):
    correct, good = informative(rng, 600, strength=2.5)
    shared = {"answer_logprob": good - 1, "prompt_tokens": [20] * 600, "reply_tokens": [5] * 600}
    results = cell(
        "m", correct, rng.random(600), "rated", (VERBAL, LOGPROB), followup_tokens=[50] * 600, **shared
    )[:2]
    results += cell("m", correct, [None] * 600, "short", (LOGPROB,), **shared)
    (advice,) = advised(results)
    assert advice.selection.recommended == "short / logprob"
    assert advice.tokens == {"short / logprob": 25, "rated / verbal": 75}
    held_out = ~choosing_rows(results[-1].trials, 42)
    assert advice.selection.signals[0].held_out_auroc2.value == pytest.approx(
        roc_auc_score(correct[held_out], good[held_out])
    )
    assert advice.abstention.n == held_out.sum()
    assert advice.abstention.coverage == (good[held_out] - 1 >= advice.abstention.threshold).mean()


def test_noise_is_not_recommended(rng):
    correct = rng.random(300) < 0.5
    (advice,) = advised([r for n in range(6) for r in cell("m", correct, rng.random(300), f"c{n}")])
    assert (advice.selection.recommended, advice.abstention) == (None, None)


@pytest.mark.parametrize(("files", "paired"), [(("a.csv", "a.csv"), 1), (("a.csv", "b.csv"), 0)])
def test_counters_pair_only_within_one_file(rng, files, paired):
    ids = list(map(str, range(300)))
    results = [
        cell("m", *informative(rng), f"c{n}", about={"origin": Origin(f)}, item_id=ids)[0]
        for n, f in enumerate(files)
    ]
    assert len(compare_all(results, QUICK)) == paired
    assert [advice.policy for advice in advised(results)] == (
        ["m.json"] if paired else ["m+c0.json", "m+c1.json"]
    )


def test_a_signal_that_conditions_share_counts_once_in_criterion_validation(rng):
    correct, confidence = informative(rng)
    results = [
        cell(model, correct, confidence, condition, (LOGPROB,), answer_logprob=confidence - 1)[0]
        for model, condition in ("ma", "mb", "na")
    ]
    (tier,) = find(results, QUICK).criterion.tiers
    assert tier.n_cells == 2
