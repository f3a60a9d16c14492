"""From rows with no labels, by way of people's sheets, to a policy that is certified and then checked."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from scipy.special import expit
from scipy.stats import binomtest
from support.studies import STARTER_ITEMS, Study

from confscreen import Policy
from confscreen.analysis.review import review_of
from confscreen.api.loading import load_to_review
from confscreen.certify.rows import Rows
from confscreen.certify.thresholds import certify
from confscreen.core.trials import AS_READ, Trials
from confscreen.ingest.review_sheets import read_sheets
from confscreen.serve.front import Front
from confscreen.serve.messages import ToDecide


def traffic(n, seed, start=0):
    rng = np.random.default_rng(seed)
    known = rng.normal(size=n)
    frame = pd.DataFrame({"id": np.arange(n) + start, "confidence": expit(known).round(4)})
    frame["question"], frame["answer"] = [f"Which is {n}?" for n in frame.id], "=1+1"
    return frame, pd.Series(rng.random(n) < expit(1 + 2 * known), frame.id)


@pytest.fixture
def desk(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)

    class Desk:
        frame, truth = traffic(3_000, 0)
        frame.to_csv("rows.csv", index=False)

        def draw(self, name, n, *options, file="rows.csv", fill=True):
            done = command("review", file, "--n", n, "--out", name, *options)
            assert done.returncode == 0, done.stderr
            sheet = pd.read_csv(name)
            if fill:
                (sheet := sheet.assign(correct=self.truth[sheet.id].to_numpy())).to_csv(name, index=False)
            return sheet

        def screen(self, *sheets):
            done = command(
                "screen", "rows.csv", *(f"--reviewed={s}" for s in sheets), "--format=json", "--resamples=100"
            )
            return done.stderr or json.loads(done.stdout)[0]

    return Desk()


def test_aimed_labels_certify_a_policy_and_a_sample_of_its_answers_checks_it(desk, command):
    first = desk.draw("1.csv", 40)
    assert "confidence" not in first and desk.screen("1.csv")["abstention_threshold"] is None
    second = desk.draw("2.csv", 300, "--reviewed=1.csv")
    sure = desk.frame.set_index("id").confidence
    assert not set(first.id) & set(second.id) and sure[second.id].min() > sure.quantile(0.2)
    assert (
        command(
            "screen", "rows.csv", "--reviewed=1.csv", "--reviewed=2.csv", "--out=out", "--resamples=100"
        ).returncode
        == 0
    )
    policy, summary = Policy.load("out/policies/rows.json"), pd.read_csv("out/summary.csv")
    assert summary.n[0] == 40  # aimed rows are no sample of all
    assert policy.promise.endswith("by people's labels")
    assert policy.coverage == pytest.approx((sure >= policy.threshold).mean()) and policy.coverage > 0.3
    kept = second.correct[sure[second.id].to_numpy() >= policy.threshold]
    assert binomtest(int((~kept).sum()), len(kept), 0.1, alternative="less").pvalue < 0.04
    (rule,) = json.loads(Path("out/abstention.json").read_text())
    assert rule["error"] == pytest.approx(1 - kept.mean())

    new, desk.truth = traffic(3_000, 1, start=5_000)
    decisions = [policy.decide(value) for value in new.confidence]
    log = new.drop(columns="confidence").assign(policy_id=policy.saved.identity)
    log.assign(
        **{name: [getattr(d, name) for d in decisions] for name in ("value", "abstain", "p_correct")}
    ).to_csv("log.csv", index=False)
    new.to_csv("new.csv", index=False)
    for file, options in (("log.csv", ()), ("new.csv", ("--policy=out/policies/rows.json",))):
        sheet = desk.draw(f"check-{file}", 300, *options, file=file)
        assert (new.set_index("id").confidence[sheet.id] >= policy.threshold).all()
        checked = command(
            "check", "out/policies/rows.json", file, f"--reviewed=check-{file}", "--format=json"
        )
        assert [json.loads(checked.stdout)[key] for key in ("answered", "wrong")] == [
            300,
            (~sheet.correct).sum(),
        ]
    assert (
        "no sample of this policy"
        in command("check", "out/policies/rows.json", "rows.csv", "--reviewed=2.csv").stderr
    )


def test_a_half_filled_sheet_counts_from_the_top_and_a_row_passed_over_is_wrong(desk):
    desk.draw("1.csv", 40)
    sheet = desk.draw("2.csv", 600, "--reviewed=1.csv").astype({"correct": object})

    def certified(edited):
        edited.to_csv("2.csv", index=False)
        found = desk.screen("1.csv", "2.csv")
        return found if isinstance(found, str) else found["abstention_threshold"]

    whole, half = certified(sheet), certified(sheet[:300])
    assert certified(sheet.assign(correct=sheet.correct.mask(sheet.index >= 300)).sort_values("id")) == half
    assert certified(sheet.assign(correct=sheet.correct.mask(sheet.correct.eq(False)))) == whole
    assert "would bias the promise" in certified(sheet[sheet.correct.eq(True)])


def test_other_labels_aim_and_peoples_alone_certify(desk, command):
    lenient = desk.truth | (np.random.default_rng(1).random(3_000) < 0.6)
    desk.frame.assign(correct=lenient.to_numpy()).to_csv("rows.csv", index=False)
    sheet = desk.draw("1.csv", 500)
    by_people, by_machine = desk.screen("1.csv"), desk.screen()
    assert by_people["n"] == 3_000 and by_people["abstention_threshold"] > by_machine["abstention_threshold"]
    kept = sheet[desk.frame.confidence[sheet.id].to_numpy() >= by_people["abstention_threshold"]]
    printed = " ".join(command("screen", "rows.csv", "--reviewed=1.csv", "--resamples=100").stdout.split())
    assert f"disagree on {np.mean(kept.correct.to_numpy() != lenient[kept.id]):.1%}" in printed


def test_a_sheet_holds_text_is_never_replaced_and_fits_only_its_own_rows(desk, command):
    assert command("review", "rows.csv", "--n=50", "--out=1.xlsx").returncode == 0
    book = load_workbook("1.xlsx")
    assert (book.active["C2"].value, book.active["C2"].data_type) == ("=1+1", "s")
    for row in range(2, 52):
        book.active[f"D{row}"] = "Yes" if desk.truth[int(book.active[f"A{row}"].value)] else "no"
    book.save("1.xlsx")
    assert desk.screen("1.xlsx")["n"] == 50
    assert "may hold labels" in command("review", "rows.csv", "--out=1.xlsx").stderr
    assert desk.draw("2.csv", 99, "--reviewed=1.xlsx").answer[0] == "'=1+1"
    assert "both round 2" in desk.screen("1.xlsx", "2.csv", "2.csv")
    desk.frame.assign(confidence=1 - desk.frame.confidence).to_csv("rows.csv", index=False)
    assert "has changed since" in desk.screen("1.xlsx", "2.csv")


def test_a_sheet_never_shows_the_gold_answer_for_the_models(desk, command):
    rows = desk.frame[:200].assign(answer="Oslo", flag=desk.truth[:200])
    rows.assign(response="Answer: Lima").to_csv("replies.csv", index=False)
    assert set(desk.draw("1.csv", 40, file="replies.csv").answer) == {"Lima"}
    rows.assign(guess=np.where(rows.flag, "Oslo", "Lima")).to_csv("guesses.csv", index=False)
    assert "Name it with --answer" in command("review", "guesses.csv", "--out=2.csv").stderr


def test_a_spreadsheet_may_rewrite_ids_but_not_sort_them_apart_from_their_tickets(desk):
    desk.frame.assign(id=desk.frame.id.map("{:05}".format), model="1.10").to_csv("rows.csv", index=False)
    sheet = desk.draw("1.csv", 60)  # pandas, too, saves 00007 as 7
    found = desk.screen("1.csv")
    assert (found["n"], found["accuracy"]) == (60, pytest.approx(sheet.correct.mean()))
    sheet.sort_values("id").assign(ticket=sheet.ticket.to_numpy()).to_csv("1.csv", index=False)
    assert "another row's ticket" in desk.screen("1.csv")


def test_sheets_certify_only_as_the_series_that_was_drawn(desk):
    desk.draw("1.csv", 40)
    desk.draw("2.csv", 60, "--reviewed=1.csv")
    desk.draw("wide.csv", 60, "--reviewed=1.csv", "--risk=0.4")
    desk.draw("3.csv", 300, "--reviewed=1.csv", "--reviewed=2.csv")
    assert "not drawn after" in desk.screen("1.csv", "wide.csv", "3.csv")
    assert "round is missing" in desk.screen("1.csv", "3.csv")


def test_added_rows_need_their_share_of_the_labels(desk, command):
    desk.draw("1.csv", 40)
    desk.draw("2.csv", 400, "--reviewed=1.csv")
    added, truth = traffic(600, 1, start=5_000)
    pd.concat([desk.frame, added]).to_csv("rows.csv", index=False)
    desk.truth, sheets = pd.concat([desk.truth, truth]), ("--reviewed=1.csv", "--reviewed=2.csv")
    assert desk.screen("1.csv", "2.csv")["abstention_threshold"] is None
    assert "Rows were added" in command("screen", "rows.csv", *sheets, "--resamples=100").stdout
    assert 55 < (desk.draw("3.csv", 130, *sheets).id >= 5_000).sum() < 130
    assert desk.screen("1.csv", "2.csv", "3.csv")["abstention_threshold"]


def test_a_label_for_a_corrected_answer_does_not_count_for_the_answer_as_read(desk):
    desk.draw("1.csv", 40).assign(correct=True).to_csv("1.csv", index=False)
    (trials,) = load_to_review("rows.csv", {})
    as_read = np.where(np.arange(3_000) % 2, np.nan, 0)
    trials = Trials(trials.cell, trials.table.append_column(AS_READ + "correct", [as_read]))
    review = review_of(trials, None, read_sheets(["1.csv"]))
    assert (review.labels == np.arange(3_000) % 2)[review.sampled].all()


def test_a_threshold_as_printed_answers_no_row_below_those_that_were_sampled():
    sureness = 0.9999 + np.arange(200) / 4e6
    asked = certify(
        Rows(sureness, np.ones(200), sampled=sureness >= sureness[100], floor=sureness[100])
    ).asked
    assert (sureness >= float(asked.label)).sum() == 100


@pytest.mark.slow
def test_a_study_is_certified_by_its_sheets(tmp_path, served_model, command):
    study = Study(tmp_path, STARTER_ITEMS, served_model, risk=0.2)
    study.run()
    assert command("review", tmp_path, "--n=150", "--out", tmp_path / "1.csv").returncode == 0
    sheet = pd.read_csv(tmp_path / "1.csv")
    sheet.assign(correct=sheet.answer != "Xanadu").to_csv(tmp_path / "1.csv", index=False)
    study.config["reviewed"] = "1.csv"
    printed = " ".join(study.run().split())
    assert "by people's labels" in printed and "of those with a label were wrong" in printed
    sheet.assign(correct=False).to_csv(tmp_path / "1.csv", index=False)
    assert "cannot yet promise" in study.run()


def decide_all(desk, command, frame):
    """Writes the log that a policy for the desk's rows makes of these."""
    if not Path("out").exists():
        desk.frame.assign(correct=desk.truth[desk.frame.id].to_numpy()).to_csv("known.csv", index=False)
        assert command("screen", "known.csv", "--out=out", "--resamples=100").returncode == 0
    front = Front(Policy.load("out/policies/known.json"), Path("log.jsonl"))
    for row in frame.rename(columns={"confidence": "value"}).to_dict("records"):
        front.decide(ToDecide(**row))


@pytest.mark.slow
def test_sheets_of_a_growing_log_do_not_overweigh_its_old_rows(desk, command):
    def checked(*options):
        return command("check", "out/policies/known.json", "log.jsonl", "--reviewed=1.csv", *options)

    old, new = traffic(600, 1, start=5_000)[0], traffic(3_000, 2, start=6_000)[0]
    decide_all(desk, command, old)
    desk.truth = pd.concat([pd.Series(True, old.id), pd.Series(new.id.to_numpy() % 4 > 0, new.id)])
    desk.draw("1.csv", 200, file="log.jsonl")
    decide_all(desk, command, new)
    assert "say nothing of the last 3,000 rows" in checked().stdout
    desk.draw("2.csv", 80, "--reviewed=1.csv", file="log.jsonl")
    found = json.loads(checked("--reviewed=2.csv", "--format=json").stdout)
    assert (found["standing"], found["after_sheets"]) == ("broken", 0)
    assert found["error"] == pytest.approx(0.25 * 5 / 6, abs=0.07)


@pytest.mark.slow
def test_a_log_can_certify_anew_also_where_its_policy_answered_nothing(desk, command):
    new, truth = traffic(2_000, 1, start=5_000)
    decide_all(desk, command, new.assign(confidence=new.confidence / 10))
    assert "give --confidence value" in command("review", "log.jsonl", "--out=1.csv").stderr
    desk.truth, options = truth, ["--confidence=value"]
    for name, n in (("1.csv", 40), ("2.csv", 300)):
        desk.draw(name, n, *options, file="log.jsonl")
        options.append(f"--reviewed={name}")
    (found,) = json.loads(command("screen", "log.jsonl", *options, "--format=json", "--resamples=100").stdout)
    assert 0.04 < found["abstention_threshold"] < 0.1


def test_a_sheet_of_decisions_shows_what_the_answer_is_to(desk, command):
    rows = desk.frame[:60].rename(columns={"confidence": "value"}).assign(abstain=False, p_correct=0.9)
    rows = rows.assign(answer_field="total", options='["Lima", "Oslo"]', context="Text " + rows.question)
    rows.to_csv("log.csv", index=False)
    sheet = desk.draw("1.csv", 20, file="log.csv")
    assert list(sheet) == ["id", "question", "field", "options", "context", "answer", "correct", "ticket"]
    assert (sheet.context == "Text " + sheet.question).all()


def test_screen_says_what_is_missing_until_an_aimed_sheet_is_filled(desk, command):
    desk.draw("1.csv", 40)
    desk.draw("2.csv", 300, "--reviewed=1.csv", fill=False)
    for sheets in (["--reviewed=1.csv"], ["--reviewed=1.csv", "--reviewed=2.csv"]):
        assert "only aim" in command("screen", "rows.csv", *sheets, "--resamples=100").stdout
