"""Routing, against a direct pandas computation."""

import io

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

import confscreen
from confscreen.cli.main import main


def two_models(n=600, seed=0, strength=30, strong_accuracy=0.92):
    rng = np.random.default_rng(seed)
    right = rng.random(n) < 0.65
    confidence = np.clip(np.round((50 + strength * right + rng.normal(0, 15, n)) / 5) * 5, 0, 100)
    ids = [f"q{i}" for i in range(n)]
    cheap = pd.DataFrame({"model": "small", "item_id": ids, "correct": 1.0 * right, "confidence": confidence})
    return cheap, cheap.assign(model="big", correct=1.0 * (rng.random(n) < strong_accuracy), confidence=90)


def route(*frames, **options):
    return confscreen.route(pd.concat(frames), "small", "big", **options)


def by_pandas(cheap, strong, items, threshold):
    trials = cheap[cheap.item_id.isin(items)].copy()
    trials["strong"] = trials.item_id.map(strong.fillna({"correct": 0}).groupby("item_id").correct.mean())
    unread = trials.confidence.isna() | trials.correct.isna()
    passed = unread | (trials.confidence < threshold)

    def mean(values):
        return values.groupby(trials.item_id).mean().mean()

    chance = mean(passed & ~unread) / mean(~unread)
    accuracy = mean(trials.strong.where(passed, trials.correct))
    random = mean(trials.strong.where(unread, chance * trials.strong + (1 - chance) * trials.correct))
    return {"passed": mean(passed), "accuracy": accuracy, "random": random, "gain": accuracy - random}


def test_every_figure_agrees_with_pandas_and_the_choice_never_sees_held_out_items():
    cheap, strong = two_models()
    found = route(cheap, strong.sample(frac=1, random_state=0), cost=(1, 20))
    items = found.routes[0].held_out
    held = cheap.item_id.isin(items)
    rescuable = ((cheap.correct == 0) & (strong.correct == 1))[held].mean()
    rules = found.table.query("rule == 'threshold'")
    assert len(rules) > 4 and 270 < len(items) < 330
    for row in rules.to_dict("records"):
        expected = by_pandas(cheap, strong, items, row["threshold"])
        expected["best"] = cheap.correct[held].mean() + min(expected["passed"], rescuable)
        expected["cost"] = 1 + 20 * expected["passed"]
        interval = proportion_confint(round(len(items) * row["accuracy"]), len(items), method="wilson")
        expected |= dict(zip(("accuracy_low", "accuracy_high"), interval, strict=True))
        assert {name: row[name] for name in expected} == pytest.approx(expected)
    ends = found.table.iloc[[0, -1]]
    assert ends.accuracy.tolist() == pytest.approx([cheap.correct[held].mean(), strong.correct[held].mean()])
    assert ends.cost.tolist() == [1, 20]
    gains = {t: by_pandas(cheap, strong, cheap.item_id[~held], t)["gain"] for t in cheap.confidence.unique()}
    assert rules.query("chosen and gain_shown").threshold.tolist() == [max(gains, key=gains.get)]
    spoilt = route(cheap, strong.assign(correct=strong.correct.mask(held, 0))).routes[0]
    assert (spoilt.chosen.threshold, spoilt.gain_shown) == (found.routes[0].chosen.threshold, False)


def test_unread_unshared_and_repeated_items_are_handled_and_said():
    cheap, strong = two_models()
    cheap.loc[:29, "confidence"] = np.nan
    cheap.loc[30:34, "correct"] = np.nan
    strong.loc[40:46, "correct"] = np.nan
    again = two_models(seed=1)
    cheap, strong = pd.concat([cheap[:590], again[0][100:200]]), pd.concat([strong[20:], again[1][150:250]])
    found = route(cheap, strong)
    for row in found.table.query("rule == 'threshold'").to_dict("records"):
        expected = by_pandas(cheap, strong, found.routes[0].held_out, row["threshold"])
        assert {name: row[name] for name in expected} == pytest.approx(expected)
        assert row["best"] >= row["accuracy"]
    for said in ("only small has them: 20", "only big has them: 10", "on: 15.", "wrong: 7.", "mean: 150."):
        assert said in found._repr_html_()


def test_the_strong_model_needs_no_confidence():
    cheap, strong = two_models()
    pd.testing.assert_frame_equal(
        route(cheap, strong.assign(confidence=None)).table, route(cheap, strong).table
    )


def test_copies_of_a_trial_do_not_narrow_the_intervals():
    cheap, strong = two_models()
    columns = ["threshold", "accuracy_low", "best_low", "gain_low", "passed_high"]
    copied = route(cheap, cheap, cheap, strong)
    pd.testing.assert_frame_equal(copied.table[columns], route(cheap, strong).table[columns])


def test_an_uncertainty_routes_as_its_mirror_image():
    cheap, strong = two_models()
    mirrored = [f.assign(doubt=100 - f.confidence).drop(columns="confidence") for f in (cheap, strong)]
    plain, turned = route(cheap, strong), route(*mirrored, uncertainty="doubt")
    assert turned.routes[0].chosen.threshold == 100 - plain.routes[0].chosen.threshold
    assert turned.table.accuracy.tolist() == plain.table.accuracy.tolist()
    assert " over " in repr(turned) and " under " in repr(plain)


def test_noise_gets_no_threshold_and_a_weaker_model_no_gain():
    noise = route(*two_models(strength=0))
    assert noise.table.rule.tolist() == ["cheap alone", "strong alone"]
    assert "does not pass the screen" in repr(noise)
    assert not route(*two_models(strong_accuracy=0.05)).routes[0].gain_shown


def test_the_budget_and_the_prices_change_the_advice():
    assert route(*two_models(), budget=0.1).routes[0].chosen.held_out.passed.value < 0.15
    assert "Use big alone" in repr(route(*two_models(strong_accuracy=1), cost=(9, 10)))


def test_rows_without_ids_are_lined_up_by_their_questions():
    cheap, strong = two_models()
    asked = [f.rename(columns={"item_id": "question"}) for f in (cheap, strong[::-1])]
    assert route(*asked).routes[0].tally.shared == 600
    with pytest.raises(confscreen.UserError, match="no item in common"):
        route(cheap.drop(columns="item_id"), strong.drop(columns="item_id"))


def test_groups_and_conditions_are_paired_or_refused():
    cheap, strong = (
        f.assign(domain=["law", "art"] * 290 + ["maths"] * 10 + ["rare"] * 10) for f in two_models()
    )
    found = route(cheap, strong[:590], by="domain")
    assert [(r.tally.shared, bool(r.rules)) for r in found.routes] == [(290, True), (290, True), (10, False)]
    assert "lacks them: rare" in found._repr_html_()
    cheap, strong = two_models()
    frame = pd.concat(
        [
            cheap.assign(condition="a"),
            strong.assign(condition="b"),
            two_models(seed=1)[1].assign(condition="c"),
        ]
    )
    with pytest.raises(confscreen.UserError, match="Name one, as in 'big / b'"):
        route(frame)
    assert confscreen.route(frame, "SMALL", "big / c").routes[0].strong.cell.condition == "c"


def test_the_command_prints_what_the_function_returns(tmp_path, capsys):
    frames, files = two_models(), [str(tmp_path / name) for name in ("a.csv", "b.csv")]
    for frame, file in zip(frames, files, strict=True):
        frame.to_csv(file, index=False, sep=";")
    command = ["route", *files, "--cheap", "small", "--strong", "big", "--cost", "1,20"]
    assert main([*command, "--format", "csv"]) == 0
    printed = capsys.readouterr()
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed.out)), route(*frames, cost=(1, 20)).table)
    assert "Pass an item to big" in printed.err and "by item id alone" in printed.err
    assert main(command) == 0
    assert "(chosen)" in capsys.readouterr().out
    bad = {"--cost=1": "as in 1,20", "--cost=1,nan": "as in 1,20", "--budget=20": "such as 0.2"}
    for option, said in (bad | {"--cheap=smal": "Did you mean 'small'", "--cheap=big": "is both"}).items():
        assert main([*command, option]) == 2
        assert said in capsys.readouterr().err
    for frame, file in zip(frames, files, strict=True):
        frame.drop(columns="item_id").to_csv(file, index=False)
    assert main(command) == 2
    assert "which rows" in capsys.readouterr().err
