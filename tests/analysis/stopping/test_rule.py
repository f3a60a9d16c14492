"""Which cells go on, and what the promise of one that stopped may rest on."""

import runpy
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from confscreen.analysis.choosing.best_model import hold_contests
from confscreen.analysis.choosing.best_signal import recommend
from confscreen.analysis.fitted_signals import fit_cell
from confscreen.analysis.look_record import LookRecord
from confscreen.analysis.promises import with_thresholds
from confscreen.analysis.stopping.plan import Plan
from confscreen.analysis.stopping.prospects import Prospect, screened
from confscreen.analysis.stopping.rule import decide, race
from confscreen.certify.forecast import COVERAGES
from confscreen.config.bundled_files import ROOT
from confscreen.config.settings import Settings
from confscreen.core.items import Item
from confscreen.core.steps import Stop
from confscreen.core.trials import CHOOSING
from confscreen.ingest.to_trials import item_columns

REPLAY = runpy.run_path(str(ROOT / "benchmarks" / "until.py"))
answers, in_steps, questions, simulate, trials_of = (
    REPLAY[name] for name in ("answers", "in_steps", "questions", "simulate", "trials_of")
)
QUICK = Settings(resamples=100)


def at(name, frame, number, n, **standing):
    """A cell that was to be asked `n` items, at a step."""
    plan, items = questions(n, QUICK.seed)
    step = replace(plan.first_step, number=number, **standing)
    return trials_of(name, frame[: plan.sizes[number - 1]], items).at(step)


def certified(cells, record=None):
    fitted = (fit_cell(cell, 42, record.fitted_on(42, cell.n_planned) if record else ()) for cell in cells)
    return with_thresholds([r for trials, fit in fitted for r in screened(trials, QUICK, fit)], QUICK, record)


def contest_of(cells):
    results = certified(cells)
    (contest,) = hold_contests(results, recommend(results, QUICK), QUICK)
    return contest


def test_a_cell_stays_in_the_race_only_while_it_may_add_to_the_best():
    def places(**cells):
        return race(
            {name: Prospect(chance * (most >= COVERAGES), 0) for name, (most, chance) in cells.items()}
        )

    assert places(a=(0.5, 1), b=(0.9, 0.3), c=(0.4, 1)) == {"a": 0, "c": 0, "b": 0}
    assert places(a=(0.5, 1), b=(0.9, 0.001), c=(0.4, 1)) == {"a": 0, "c": 1, "b": 2}
    assert places(a=(1, 1), b=(1, 1)) == places(a=(0, 0), b=(0, 0)) == {"a": 0, "b": 1}


@pytest.mark.parametrize("signals", [1, 2])
def test_no_certifying_label_has_a_say_in_the_race(signals):
    rng, (plan, items) = np.random.default_rng(signals), questions(600, QUICK.seed)
    asked = {
        f"m{m}/p{p}": answers(600, rng, 0.6 + 0.1 * m + 0.15 * p, 1.5, signals)
        for m in (0, 1)
        for p in (0, 1)
    }
    certifies = ~np.isin(items["item_id"], list(plan.whole.racing))
    spoilt = {
        name: frame.assign(correct=frame.correct ^ (certifies & (name == "m1/p1")))
        for name, frame in asked.items()
    }
    places = [[trials.cell.place for trials in in_steps(own, QUICK)] for own in (asked, spoilt)]
    assert places[0] == places[1] and max(places[0]) > 0


def test_the_best_stops_early_only_where_its_promise_is_full_or_out_of_reach():
    rng = np.random.default_rng(0)
    stops = [
        in_steps({"m/c": answers(2_400, rng, right, 2, 1)}, QUICK)[0].cell.step for right in (0.97, 0.75, 0.1)
    ]
    assert [step.stop for step in stops] == [Stop.ENOUGH, Stop.ALL_ASKED, Stop.ENOUGH]


def test_a_cell_that_is_too_small_to_fit_waits_for_its_fit():
    frame = answers(600, np.random.default_rng(0), 0.4, 0, 2).assign(confidence=0.9, answer_logprob=-1.0)
    settings = Settings(resamples=100, protocol="saturation")
    assert len(in_steps({"m/c": frame.drop(columns="answer_logprob")}, settings)[0].table) == 75
    assert len(in_steps({"m/c": frame}, settings)[0].table) == 150


def test_a_policy_is_of_the_prompt_that_lasted_even_if_another_was_asked_more():
    rng = np.random.default_rng(0)
    lasted, dropped = answers(1_200, rng, 0.9, 2, 2), answers(1_200, rng, 0.97, 2, 2)
    contest = contest_of([at("m/dropped", dropped, 5, 1_200, place=1), at("m/lasted", lasted, 3, 1_200)])
    assert contest.best.result.cell.condition == "lasted" and contest.best.advice.selection.recommended
    assert contest.best.rows.n < 200, "its choosing items certify nothing"


def test_the_winner_is_the_best_model_and_only_an_apart_pick_is_free():
    rng = np.random.default_rng(0)
    for signals, free in ((2, True), (1, False)):
        winner, left = answers(1_200, rng, 0.85, 2, signals), answers(1_200, rng, 0.99, 2, signals)
        contest = contest_of([at("left/c", left, 4, 1_200, place=1), at("winner/c", winner, 5, 1_200)])
        assert contest.best.advice.model == "winner" and contest.contenders[1].promise
        assert (contest.risk_of(contest.best.promise) == QUICK.risk) == contest.picked_apart == free


def test_an_early_cell_gets_less_than_the_same_items_would_alone():
    early = at("m/c", answers(2_400, np.random.default_rng(0), 0.85, 2, 1), 4, 2_400)
    stepped, alone = (certified([cell])[0].abstention for cell in (early, early.at(None)))
    assert 0 < stepped.coverage < alone.coverage and "step 4 of 6" in stepped.reason


def test_what_was_fitted_on_never_certifies_at_a_later_step_or_look(tmp_path):
    frame, record, fitted = (
        answers(4_000, np.random.default_rng(0), 0.8, 2, 2),
        tmp_path / "looks.json",
        set(),
    )
    early = [at("m/c", frame, number, 2_400) for number in (3, 5)]
    later = [trials_of("m/c", frame[:n], questions(n, 42)[1]) for n in (2_400, 4_000)]
    bases = []
    for cell in (*early, *later):
        result = certified([cell], LookRecord(record))[0]
        choosing = set(np.flatnonzero(result.all_trials.numbers(CHOOSING)).tolist())
        assert fitted < choosing
        fitted, basis = choosing, result.menu.asked.basis
        bases.append((basis.look, basis.step, basis.steps))
    assert bases == [(1, 3, 6), (1, 5, 6), (1, 6, 6), (2, 1, 1)]


def test_steps_that_are_added_after_a_whole_look_are_another_look(tmp_path):
    frame, record = answers(600, np.random.default_rng(0), 0.9, 2, 1), LookRecord(tmp_path / "looks.json")
    certified([at("m/c", frame, 4, 600).at(None)], record)
    for _ in range(2):
        results = certified([at("m/c", frame, 4, 600), at("new/c", frame, 3, 600)], record)
        bases = [result.menu.asked.basis for result in results]
        assert [(basis.look, basis.step, basis.steps) for basis in bases] == [(1, 1, 1), (2, 3, 4)]


def looks_of(cells, record):
    return [result.menu.asked.basis.look for result in certified(cells, record)]


def test_a_groups_steps_are_another_look_when_only_other_groups_grow(tmp_path):
    frame, record = answers(600, np.random.default_rng(0), 0.9, 2, 1), LookRecord(tmp_path / "looks.json")

    def group(name, number, sizes):
        return at(name, frame, number, 600, sizes=sizes)

    before, after = (75, 150, 300, 600), (100, 200, 400, 800)
    assert looks_of([group("m/c", 3, before)], record) == [1]
    assert looks_of([group("m/c", 3, after), group("whole/c", 4, after)], record) == [2, 1]
    assert looks_of([group("m/c", 3, before)], record) == [1]


def test_a_set_keeps_its_looks_when_another_joins_or_leaves_the_study(tmp_path):
    frame, record = answers(600, np.random.default_rng(0), 0.9, 2, 1), LookRecord(tmp_path / "looks.json")

    def cell(file, n, **group):
        trials = trials_of(f"{file}/c", frame[:n], questions(n, 42)[1])
        return replace(trials, cell=replace(trials.cell, benchmark=f"{file}.csv", group=group))

    assert looks_of([cell("a", 200)], record) == [1]
    assert looks_of([cell("a", 400, items="a"), cell("b", 300, items="b")], record) == [2, 1]
    assert looks_of([cell("b", 500)], record) == [2]
    assert looks_of([cell("a", 400)], record) == [2]
    assert looks_of([cell("renamed", 600)], record) == [3]


def test_nothing_is_decided_until_passages_are_split_as_they_will_be():
    def first_step(passage_of):
        items = [
            Item(str(n), f"{n}?", ("a",), columns={"text": f"{passage_of(n)}"}, context_column="text")
            for n in range(300)
        ]
        frame = answers(75, np.random.default_rng(0), 0.3, 0, 1).assign(confidence=0.95)
        cells = {"m/c": trials_of("m/c", frame, item_columns(items[:75]))}
        return decide(Plan.of(items, (), 42), 1, cells, {}, Settings(protocol="saturation"))["m/c"].stop

    assert first_step(lambda n: n % 30) is Stop.ENOUGH
    assert first_step(lambda n: n // 10) is None


def test_the_papers_cells_need_under_two_fifths_of_their_replies():
    seen = simulate("paper", 4)
    assert seen["Replies"] <= 0.4 and seen["Same verdicts"] == 1


@pytest.mark.slow
@pytest.mark.usefixtures("shared_data")
def test_the_atlas_needs_under_half_of_its_replies():
    seen = simulate("atlas", 6)
    assert seen["Replies"] <= 0.45 and seen["Same verdicts"] >= 0.95
    assert seen["Coverage"] >= seen["Whole study's"] - 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "runs", "column", "most"),
    [("noise", 200, "`interpret`", 0.03), ("one model, just over", 60, "False", 0.04)],
)
def test_the_steps_keep_the_error_rates(kind, runs, column, most):
    assert binom.sf(round(simulate(kind, runs)[column] * runs) - 1, runs, most) > 0.02
