"""`confscreen ask --items` as a job: bad rows, kept columns, kills, and files that are not its own."""

import json
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest
from support.policies import NumberedModel, logprob_of, policy_for
from support.servers import serving
from support.studies import COMMAND

from confscreen.policy.bulk import job, questions
from confscreen.policy.bulk.in_order import InOrder
from confscreen.policy.bulk.journal import Finished, Journal, Work
from confscreen.policy.file_format import Offer

IN_FLIGHT = 8


class Failing(NumberedModel):
    """After so many requests, it calls `then` for the response."""

    after, then = None, None

    def __call__(self, request):
        response = super().__call__(request)
        return (self.after is not None and len(self.asked) > self.after and self.then()) or response


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(model := Failing()) as model.url:
        policy_for(model.url, "p.json")
        yield model


@pytest.fixture
def ask(model, command):
    def ask(rows=None, *options, out="out.csv", status=0):
        if rows is not None:
            write(rows)
        done = command("ask", "p.json", "--items", "in.jsonl", "--out", out, *options)
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        return done.stderr

    return ask


def write(rows):
    Path("in.jsonl").write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in rows))


def numbered(n, start=0, kind="Capital"):
    return [{"question": f"{kind} {k}?"} for k in range(start, start + n)]


def read(name="out.csv"):
    return pd.read_csv(name) if name.endswith("csv") else pd.read_json(name, lines=True, precise_float=True)


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_each_bad_row_gets_its_reason_and_the_others_their_decisions(ask, command, out):
    bad = {
        3: ({"question": " ", "ticket": "t"}, "has no question"),
        9: ('{"question": "Cut', "not valid JSON"),
        10: ("[1]", "no object"),
        40: ({"question": "A long one?"}, "maximum context length"),
        41: ({"question": [{"role": "assistant", "content": "Hi"}]}, "ends with a turn"),
        69: ({"question": "A long one, too?"}, "maximum context length"),
    }
    rows = [bad[n][0] if n in bad else row | {"answer": "Lima"} for n, row in enumerate(numbered(70))]
    assert "6 could not be asked" in ask(rows, out=out)
    table = read(out)
    assert table.id.is_unique and table.index[table.error.notna()].tolist() == list(bad)
    assert all(words in table.reason[n] and table.abstain[n] for n, (_, words) in bad.items())
    good = table.drop(list(bad))
    assert good.value.tolist() == pytest.approx(list(map(logprob_of, good.index))) and good.correct.all()
    assert table.ticket[3] == "t"
    checked = json.loads(command("check", "p.json", out, "--format=json").stdout)
    assert (checked["n"], checked["answered"], checked["wrong"]) == (70, (~table.abstain).sum(), 0)


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_the_inputs_columns_are_kept_and_mislead_no_reader(ask, command, out):
    def own(n):
        stale = {"correct": False, "value": "x", "model": f"old {n % 2}", "meta": {"is_correct": False}}
        other = {"confidence": n % 7, "score": 0, "response": "Oslo", "label": "Oslo", "amount": "-5.10"}
        return stale | other | {"id": f"t{n}", "cluster": f"user {n // 2}", "turns": [{"correct": 0}] * 2}

    ask([row | own(n) for n, row in enumerate(numbered(60))], "--grading=exact", out=out)
    table = read(out)
    assert table.loc[1, ["id", "input_value", "input_model", "confidence"]].tolist() == [
        "t1",
        "x",
        "old 1",
        1,
    ]
    assert float(table.amount[0]) == -5.1 and not table.input_correct.any()
    table["correct"] = None
    table.to_csv("blank.csv", index=False)
    assert json.loads(command("check", "p.json", "blank.csv", "--format=json").stdout)["labelled"] is False
    table["correct"] = table.value > -0.7
    table.to_csv(out, index=False) if out.endswith("csv") else table.to_json(
        out, orient="records", lines=True
    )
    checked = json.loads(command("check", "p.json", out, "--format=json").stdout)
    assert (checked["n"], checked["wrong"]) == (60, 0)
    screened = command("screen", out, "--format=csv")
    assert screened.returncode == 0, screened.stderr
    Path("summary.csv").write_text(screened.stdout)
    assert pd.read_csv("summary.csv")[["n", "n_items"]].values.tolist() == [[60, 30]]


def test_a_passage_under_any_name_is_written_as_context(ask, model):
    policy_for(model.url, "p.json", prompting={"context": "source", "needs_context": True})
    ask([{"text": "Where?", "source": "Page 1"}, {"text": "Where?"}, {"text": "Where?", "source": "Page 2"}])
    table = read()
    assert table.context.tolist()[::2] == table.source.tolist()[::2] == ["Page 1", "Page 2"]
    assert table.question.tolist() == ["Where?"] * 3 and "Give `source`" in table.reason[1]


def test_gold_answers_mean_the_same_in_a_lot_that_has_a_bad_row(ask, model, monkeypatch):
    monkeypatch.setattr(questions, "LOT", 8)
    # Only one row in eight shows that they count from 0, and the last three have none such.
    rows = [
        row | {"options": ["Oslo", "Lima", "Rome"], "answer": min(n % 8, 1)}
        for n, row in enumerate(numbered(16))
    ]
    ask([*rows[:2], {"question": None}, *rows[3:], *rows[-3:]])
    assert read().correct.dropna().tolist() == [n not in (0, 8) for n in range(19) if n != 2]


def test_a_fault_of_the_whole_file_is_one_error_and_costs_nothing(ask, model):
    assert "no question column" in ask([{"body": "Capital 1?"}] * 50, status=2)
    assert "row 3" in ask(
        [*numbered(2), {"question": "Capital 2?", "options": "a|b", "answer": "c"}], status=2
    )
    assert not model.asked and not Path("out.csv").exists()


def test_after_a_failure_it_goes_on_and_gives_the_same_file(ask, model):
    rows = [*numbered(30), {"question": "A long one?"}, *numbered(70, 30, "A hard capital")]
    ask(rows, out="whole.csv")
    model.asked, model.after, model.then = [], 60, lambda: (503, {"error": "Down."})
    assert "answered 503" in ask(status=2)
    failed, model.after = model.asked[60:], None
    assert "Going on after" in (printed := ask()) and "Alarm" in printed and "Promise:" not in printed
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert {text for text, count in Counter(model.asked).items() if count > 1} <= set(failed)
    model.asked = []
    assert "finished before" in (printed := ask()) and "Alarm" in printed and not model.asked


@pytest.mark.slow
def test_a_kill_repeats_only_the_requests_in_flight(ask, model):
    ask(numbered(300), out="whole.csv")
    stalled, released = threading.Event(), threading.Event()
    model.asked, model.after, model.then = [], 150, lambda: stalled.set() or not released.wait(60)
    with subprocess.Popen([*COMMAND, "ask", "p.json", "--items=in.jsonl", "--out=out.csv"]) as process:
        assert stalled.wait(60)
        assert "Another process" in ask(status=2)
        process.kill()
    released.set()
    ask()
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert 300 < len(model.asked) <= 300 + IN_FLIGHT


def test_ctrl_c_keeps_the_replies_under_way(ask, model):
    def interrupt():
        model.after = None
        time.sleep(0.2)  # until the job waits for this reply
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.2)

    model.after, model.then = 10, interrupt
    ask(numbered(30), "--concurrency=1", status=130)
    ask()
    assert len(model.asked) == len(read()) == 30


@pytest.mark.parametrize("torn", ["out.csv", ".out.csv.confscreen-job", None])
def test_a_torn_or_lost_file_is_mended_from_the_journal(ask, model, torn):
    ask(numbered(40), out="whole.csv")
    model.asked, model.after, model.then = [], 20, lambda: (503, {"error": "Down."})
    ask(None, "--concurrency=1", status=2)
    if torn == "out.csv":
        Path(torn).write_bytes(Path(torn).read_bytes()[:-30])
    elif torn:
        Path(torn).write_bytes(Path(torn).read_bytes() + b'{"place": 20, "ro')
    else:
        Path("out.csv").unlink()
    model.asked, model.after = [], None
    ask()
    assert (Path("out.csv").read_bytes(), len(model.asked)) == (Path("whole.csv").read_bytes(), 20)


@pytest.mark.parametrize("finished", [False, True])
def test_it_writes_only_to_its_own_output(ask, model, finished):
    def refusal(*arguments):
        before, model.asked = Path("out.csv").read_bytes(), []
        printed = ask(*arguments, status=2)
        assert Path("out.csv").read_bytes() == before and not model.asked
        return printed

    Path("out.csv").write_text("")
    assert "did not write it" in refusal(numbered(40))
    Path("out.csv").unlink()
    model.after, model.then = None if finished else 20, lambda: (503, {"error": "Down."})
    ask(status=0 if finished else 2)
    assert "another input" in refusal(numbered(41))
    assert "another --risk" in refusal(numbered(40), "--cluster=question")
    ours = Path("out.csv").read_text()
    for edited in (ours.replace("Lima", "Oslo", 1), ours + "A note\n"):
        Path("out.csv").write_text(edited)
        assert "Move it" in refusal()
    Path("out.csv").write_text(ours)
    policy_for(model.url, "p.json", menu=(Offer(risk=0.1, threshold=-0.4, coverage=0.4),))
    assert "another policy" in refusal()


def test_a_file_in_the_journals_place_is_left_alone(tmp_path):
    (tmp_path / ".out.csv.confscreen-job").write_text("Mine")
    with (
        pytest.raises(ValueError, match="not as confscreen left it"),
        Journal(tmp_path / "out.csv", Work(*"abc")),
    ):
        pass
    assert (tmp_path / ".out.csv.confscreen-job").read_text() == "Mine"


def test_a_server_that_refuses_everything_marks_no_row_as_bad(ask, model):
    model.after, model.then = 10, lambda: (400, {"error": {"message": "Your credit is too low."}})
    assert "credit is too low" in ask(numbered(200), status=2)
    assert len(model.asked) <= 10 + job.MOST_REFUSED + 2 * IN_FLIGHT
    model.after = None
    ask()
    assert read().error.isna().all()
    long = numbered(2 * job.MOST_REFUSED, kind="A long")
    assert "--keep-going" in ask([*long, *numbered(1)], out="long.csv", status=2)
    assert "64 could not be asked" in ask(None, "--keep-going", out="long.csv")


def test_a_reply_that_was_under_way_blames_no_row_for_the_servers_refusal():
    order = InOrder(Mock(), Mock(), Mock())
    refused, answered = [{"error": True}], [{"value": 1, "abstain": False}]
    order.take(Finished(1, refused, refused=True))
    order.take(Finished(0, answered))
    assert (list(order.refused), order.refused_running, order.counts.unasked) == ([1], 0, 0)
    order.take(Finished(2, answered, sent_after=[1]))
    assert (order.refused, order.counts.unasked) == ({}, 1)


def test_many_quick_refusals_beside_slow_replies_do_not_stop_it(ask, model):
    released = threading.Event()

    def slow_at_first(request):
        if len(model.asked) == job.MOST_REFUSED:
            threading.Timer(0.3, released.set).start()
        if request.body["messages"][-1]["content"] == "Capital 0?":
            released.wait(30)
        return model(request)

    rows = [*numbered(1), *numbered(job.MOST_REFUSED + 5, kind="A long"), *numbered(50, 1)]
    with serving(slow_at_first) as url:
        assert "37 could not be asked" in ask(rows, "--concurrency=2", "--url", url)


def test_after_an_alarm_no_output_quotes_the_promise(ask):
    printed = ask(numbered(150))
    assert "Promise: at most 10%" in printed and "proves nothing" in printed and (read().risk == 0.1).all()
    printed = ask(numbered(150, kind="A hard capital"), out="hard.csv")
    assert "Alarm" in printed and "10%" not in printed
    assert read("hard.csv").risk.isna().tolist() == [False] * 24 + [True] * 126


def test_rows_that_were_not_asked_raise_no_alarm(ask, command):
    assert "No shift" in ask([*[{"question": ""}] * 150, *numbered(50)])
    assert command("check", "p.json", "out.csv").returncode == 3


@pytest.mark.parametrize(("option", "undecided"), [("--served-as=other", False), ("--keep-going", True)])
def test_another_model_stops_the_job_before_the_rest_is_paid_for(ask, model, option, undecided):
    model.after, model.then = 30, lambda: model.reports.update(model="other")
    assert "another model, 'other'" in ask(numbered(200), status=2)
    assert len(model.asked) < 100 and read().value.notna().all()
    ask(None, option)
    assert len(read()) == 200 and len(model.asked) <= 200 + 2 * IN_FLIGHT
    assert read().value[100:].isna().tolist() == [undecided] * 100
