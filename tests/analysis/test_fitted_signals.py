from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.cells import LOGPROB, QUICK, VERBAL, analysed, cell, informative, is_choosing

from confscreen.analysis.cell_statistics import observe, quick_verdict
from confscreen.analysis.fitted_signals import CellFit, calibrate, combined_for, fit_cell
from confscreen.analysis.results import analyse_cell
from confscreen.cli.main import main
from confscreen.config.probes import shipped_probe
from confscreen.core.cells import Cell
from confscreen.core.clusters import choosing_rows
from confscreen.core.hidden_states import StateTrail
from confscreen.core.items import Item
from confscreen.core.json_and_csv import read_record, write_record
from confscreen.core.model_roles import Role
from confscreen.core.replies import Content, ItemReplies, Reply
from confscreen.core.trials import Trials
from confscreen.core.trials_file import read_trials, write_trials
from confscreen.errors import UserError
from confscreen.ingest.replies.to_trials import Asked, measure_item, read_cell
from confscreen.report.tables.summary_csv import summary_rows

ASKED = Asked(shipped_probe("short_answer"), [Content.LOGPROBS, Content.ENTROPIES, Content.STATES], "words")


def reply(logprobs, state, tokens=("Li", "ma")):
    return Reply(
        "".join(tokens),
        "stop",
        tokens=list(tokens),
        logprobs=list(logprobs),
        top_logprobs=[[("a", value), ("b", 2 * value - 1)] for value in logprobs],
        entropies=[-2 * value for value in logprobs],
        states=StateTrail.at_prompt_end(np.float32(state)).as_text(),
    )


@pytest.fixture(scope="module")
def study():
    """The first token and the states tell right from wrong, and the second token is noise."""
    rng, items, replies = np.random.default_rng(0), [], []
    for n, right in enumerate(rng.random(600) < 0.4):
        items.append(Item(f"q{n}", f"Which city is number {n}?", ("Lima" if right else "Quito",)))
        logprobs = [-np.exp(rng.normal() - right), -np.exp(rng.normal() + 1)]
        replies.append(ItemReplies(f"q{n}", reply(logprobs, rng.normal(size=40) + 0.3 * right)))
    return items, replies, read_cell(Cell("m", "c", ()), ASKED, items, replies)


def relabelled(trials, correct):
    columns = {name: trials.table[name] for name in trials.table.column_names}
    return Trials.from_columns(trials.cell, columns | {"correct": correct})


def plain(**columns):
    ids = list(map(str, range(len(next(iter(columns.values()))))))
    return Trials.from_columns(Cell("m", "c", ()), {"item_id": ids} | columns)


def test_each_signal_is_of_the_answers_own_tokens():
    tokens = ("hm", "</think>", "Li", "m", "a")
    own = ItemReplies("q", reply([-9, -9, -2, -3, -1], [0], tokens))
    values = measure_item(ASKED, Role.INSTRUCT, Item("q", "Where?", ()), own).values
    names = ("answer_logprob", "least_logprob", "first_logprob", "summed_logprob", "answer_entropy")
    assert [values[name] for name in names] == [-2, -3, -2, -6, 4]
    without = replace(own, first=replace(own.first, entropies=None))
    assert (
        measure_item(ASKED, Role.INSTRUCT, Item("q", "Where?", ()), without).values["answer_entropy"] is None
    )


def test_entropies_that_only_some_replies_have_are_no_input():
    asked, own = replace(ASKED, contents=[Content.LOGPROBS]), ItemReplies("q", reply([-2, -3], [0]))
    values = measure_item(asked, Role.INSTRUCT, Item("q", "Where?", ()), own).values
    assert {value for name, value in values.items() if "entropy" in name} == {None}


def test_an_items_side_depends_on_its_wording_alone(study):
    items, _, trials = study
    sides = choosing_rows(trials, 42)
    assert sides.tolist() == [is_choosing(item.wording, 42) for item in items]
    assert 260 < sides.sum() < 340 and (sides != choosing_rows(trials, 43)).any()
    imported = plain(question=[f" {item.question.upper()}" for item in items[:200:-1]])
    assert (choosing_rows(imported, 42) == sides[:200:-1]).all()


def test_a_cluster_is_on_one_side_however_it_is_worded():
    clusters = [f"c{n // 3}" for n in range(300)]
    for trials in (plain(cluster=clusters), plain(cluster=clusters, question=list(map(str, range(300))))):
        assert set(choosing_rows(trials, 42).reshape(100, 3).sum(axis=1)) == {0, 3}


def test_fitted_and_picked_signals_are_reported_on_the_held_out_items_alone(study):
    trials = study[2]
    results = analysed([trials])
    rows = {row["signal"]: row for row in summary_rows(results, QUICK)}
    assert list(rows) == ["logprob", "entropy", "first_logprob", "combined"]
    held_out = ~choosing_rows(trials, 42)
    for name, n in zip(rows, (600, 600, held_out.sum(), held_out.sum()), strict=True):
        assert (rows[name]["n"], rows[name]["n_total"], rows[name]["parse_rate"]) == (n, n, 1)
    combined = results[-1]
    values = combined.all_trials.numbers("combined")[held_out]
    assert rows["combined"]["auroc2"] == pytest.approx(
        roc_auc_score(trials.numbers("correct")[held_out], values)
    )
    assert rows["combined"]["auroc2"] > 0.88 > 0.8 > rows["first_logprob"]["auroc2"]
    assert (rows["combined"]["verdict"], combined.abstention.n) == ("interpret", held_out.sum())
    assert rows["combined"]["ece"] < 0.06


def test_the_fit_follows_the_choosing_labels_and_never_sees_the_others(study):
    trials = study[2]
    correct, choosing = trials.numbers("correct") == 1, choosing_rows(trials, 42)
    fitted, fit = fit_cell(trials, 42)
    other, same_fit = fit_cell(relabelled(trials, correct ^ ~choosing), 42)
    assert (other.cell, same_fit) == (fitted.cell, fit)
    correct[choosing.argmax()] ^= True
    assert fit_cell(relabelled(trials, correct), 42)[1] != fit


def test_a_saved_fit_gives_a_new_item_the_studys_value(study, tmp_path):
    items, replies, trials = study
    fitted, fit = fit_cell(trials, 42)
    write_record(fit, tmp_path / "fit.json")
    combination = read_record(CellFit, tmp_path / "fit.json").combination
    for row in np.flatnonzero(~choosing_rows(trials, 42))[:10]:
        measured = measure_item(ASKED, Role.INSTRUCT, replace(items[row], aliases=()), replies[row])
        assert combined_for(combination, measured) == pytest.approx(fitted.numbers("combined")[row])
    with pytest.raises(UserError, match="hidden states"):
        combined_for(combination, replace(measured, states=None))
    assert combined_for(combination, replace(measured, values=dict.fromkeys(measured.values))) is None
    silent = measure_item(ASKED, Role.INSTRUCT, items[0], ItemReplies("q0", Reply("", "stop")))
    assert combined_for(combination, silent) is None


def test_a_fitted_trials_file_keeps_its_sides_under_another_seed(study, tmp_path):
    fitted, _ = fit_cell(study[2], 42)
    write_trials(fitted, tmp_path / "trials.parquet")
    again, _ = fit_cell(read_trials(tmp_path / "trials.parquet"), 7)
    assert again == fitted and (choosing_rows(again, 7) == choosing_rows(study[2], 42)).all()


def test_a_group_with_no_held_out_item_has_nothing_to_screen(study):
    fitted, _ = fit_cell(study[2], 42)
    results = analyse_cell(Trials(fitted.cell, fitted.table.filter(fitted.table["choosing"])[:3]), QUICK)
    row = summary_rows(results, QUICK)[-1]
    assert (row["signal"], row["n_total"], row["verdict"]) == ("combined", 0, "caution")


def test_a_calibration_rises_with_sureness_in_either_direction(study):
    trials = study[2]
    signals = {signal.name: signal for signal in trials.cell.signals}
    rising, falling = (
        calibrate(trials, signals[name], trials.numbers("correct")) for name in ("first_logprob", "entropy")
    )
    assert rising.probability(-5) < 0.2 and rising.probability(-0.1) > 0.6
    assert falling.probability(0.5) > falling.probability(20)


@pytest.mark.parametrize(
    ("n", "accuracy", "reason"), [(60, 0.5, "50 answered items"), (300, 0.99, "10 wrong")]
)
def test_too_few_items_give_no_row_and_a_reason(n, accuracy, reason):
    rng = np.random.default_rng(0)
    results = cell(
        "m", rng.random(n) < accuracy, rng.random(n), signals=(VERBAL, LOGPROB), answer_logprob=-rng.random(n)
    )
    assert [result.signal.name for result in results] == ["verbal", "logprob"]
    assert reason in summary_rows(results, QUICK)[0]["not_combined"]


def test_shuffled_labels_are_seldom_interpreted(study):
    trials, rng = Trials(study[2].cell, study[2].table.slice(0, 200)), np.random.default_rng(1)
    interpreted = 0
    for _ in range(60):
        fitted, _ = fit_cell(relabelled(trials, rng.permutation(trials.numbers("correct") == 1)), 42)
        interpreted += quick_verdict(observe(fitted)["combined"], QUICK).verdict == "interpret"
    assert interpreted <= 4  # at a rate of 2.5%, 98 in 100 seeds pass


def test_a_file_with_several_signals_gets_combined_and_one_with_one_does_not(tmp_path, capsys):
    rng = np.random.default_rng(0)
    correct, confidence = informative(rng, 400)
    lines = (f"{int(c)},{v},{rng.normal() - c}" for c, v in zip(correct, confidence, strict=True))
    (tmp_path / "r.csv").write_text("\n".join(["correct,stated,combined", *lines]))

    def signals(*options):
        main(["screen", str(tmp_path / "r.csv"), "--confidence", "stated", "--format", "csv", *options])
        return [line.split(",")[2] for line in capsys.readouterr().out.splitlines()[1:]]

    assert signals() == ["verbal"]
    assert signals("--uncertainty", "combined") == ["verbal", "file_combined", "combined"]
