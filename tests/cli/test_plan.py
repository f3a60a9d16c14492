import json
import re
import zlib
from collections import defaultdict

import numpy as np
import pytest
from support.mock_models import knows_most
from support.servers import completion, serving, words
from support.studies import STARTER_ITEMS, Study

from confscreen.analysis.cost import money_cost, with_prices
from confscreen.analysis.results import load_cells
from confscreen.cli.main import main


def test_plan_gives_the_most_that_a_judge_could_need(tmp_path, capsys):
    (tmp_path / "items.csv").write_text("question,answer\nWho?,Ann\nWhere?,Lima\n")
    (tmp_path / "old.csv").write_text("gold,prediction,confidence\nLima,Lima,0.9\nLima,a big city,0.4\n")
    server = {"url": "http://127.0.0.1:1/v1", "model": "m"}  # a plan asks no server
    config = {
        "items": {"path": "items.csv"},
        "models": {"a": server, "b": server | {"model": "b"}},
        "conditions": ["agreement", "numeric"],
        "imports": {"old": {"path": "old.csv"}},
        "judge": "j",
        "judges": {"j": server},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    assert main(["plan", str(tmp_path)]) == 0
    assert capsys.readouterr().out.endswith("28 replies to generate, and at most 9 by the judge j.\n")


def counting(used):
    """A server that counts tokens by words, and notes each model's. Its replies vary in length."""

    def answer(request):
        model, turns = request.body["model"], [turn["content"] for turn in request.body["messages"]]
        number = zlib.crc32(f"{turns[-1]} {request.body.get('seed')}".encode())
        _, body = knows_most(request)
        if model == "judge":
            body = completion("Yes" if number % 2 else "No")
        elif len(turns) > 2:
            body = completion(f"I would say {number % 100}%")
        prompt = sum(4 + len(words(turn)) for turn in turns)
        written = body["usage"]["completion_tokens"]
        hidden = 100 + number % 100 if model == "thinker" else 0
        used[model] += np.array([prompt, written + hidden, 1])
        counts = {"prompt_tokens": prompt, "completion_tokens": written}
        return 200, body | {"usage": counts | {"total_tokens": prompt + written + hidden}}

    return answer


@pytest.fixture
def server():
    used = defaultdict(lambda: np.zeros(3))
    with serving(counting(used)) as url:
        yield (lambda name: {"url": url, "model": name, "price": {"input": 20, "output": 300}}), used


def planned(study, command):
    """By model: prompt tokens, reply tokens and money."""
    study.save()
    text, sums = command("plan", study.folder).stdout, defaultdict(lambda: np.zeros(3))
    bill = (
        r"^(\w+).*\n  about (\S+) prompt and (\S+) reply tokens; under 1 min; a cost of about (\S+) \(going"
    )
    for model, *figures in re.findall(bill, text, re.MULTILINE):
        sums[model] += [float(figure.replace(",", "")) for figure in figures]
    return sums


@pytest.mark.slow
def test_after_a_trial_run_the_plan_knows_the_bill(tmp_path, server, command):
    model, used = server
    study = Study(
        tmp_path,
        STARTER_ITEMS[:150],
        models={"plain": model("plain"), "thinker": model("thinker")},
        conditions=["two_turn_numeric", "agreement"],
        probes={"agreement": {"extends": "agreement", "samples": {"k": 2}}},
        judge="j",
        judges={"j": model("judge")},
    )
    study.config["items"]["n"] = 30
    study.generate("judge_answers")
    del study.config["items"]["n"]
    used.clear()
    early = planned(study, command)
    study.generate()
    judging = planned(study, command)
    study.generate("judge_answers")
    bills = {
        name: [asked, written, (20 * asked + 300 * written) / 1e6]
        for name, (asked, written, _) in used.items()
    }
    for name in ("plain", "thinker"):
        assert early[name] == pytest.approx(bills[name], rel=0.1)
    assert sum(early.values()) == pytest.approx(np.sum(list(bills.values()), axis=0), rel=0.2)
    # Thirty answers tell only roughly how many will reach the judge. All of them tell it exactly.
    assert early["judge"] == pytest.approx(bills["judge"], rel=0.6)
    assert judging == {"judge": pytest.approx(bills["judge"], rel=0.03)}
    assert not planned(study, command)


def test_replies_to_other_items_serve_only_where_they_were_asked_alike(tmp_path, server, command):
    model, _ = server
    study = Study(tmp_path, STARTER_ITEMS[:6], model("m"))
    study.generate()
    study.items = STARTER_ITEMS[6:16]
    study.config |= {"conditions": ["numeric", "own"], "probes": {"own": {"system": "Write an essay."}}}
    study.save()
    numeric, own = re.findall(r"^  about.*", command("plan", tmp_path).stdout, re.MULTILINE)
    assert numeric.endswith("(going by 6 stored)")
    assert re.search(r"and up to 2,560 reply tokens; a cost of up to 0.77 \(no stored reply", own)


def test_weights_that_are_not_here_get_a_bound(tmp_path, command, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    Study(tmp_path, model={"hub": "nobody/nothing", "max_tokens": 50})
    text = command("plan", tmp_path).stdout
    assert "up to 6 of 6 replies" in text
    assert "up to 300 reply tokens (no stored reply" in text


@pytest.mark.slow
def test_a_price_changes_the_brief_and_nothing_before_it(tmp_path, server):
    model, used = server
    study = Study(
        tmp_path, STARTER_ITEMS[:200], model("m") | {"price": None}, conditions=["two_turn_numeric"]
    )
    assert "1,000 decisions take about" in study.run()
    study.config["models"]["m"] = model("m")
    rules = re.findall(r"^rule (\w+)", study.run("--dry-run"), re.MULTILINE)
    assert rules == ["write_report", "all"]
    cost = float(re.search(r"over several replies.* 1,000 decisions cost about ([\d.]+)\.", study.run())[1])
    assert cost == pytest.approx(5 * used["m"] @ [20, 300, 0] / 1e6, rel=0.02)
    assert "Cost of 1,000" in (tmp_path / "results/brief.html").read_text()

    # A signal of the first reply does not pay for the rating.
    results = with_prices(load_cells([study.cell("m", "two_turn_numeric")]), {"m": model("m")["price"]})
    alone = next(result for result in results if not result.signal.follow_ups)
    asked, written = (alone.trials.numbers(f"{part}_tokens").mean() for part in ("prompt", "reply"))
    assert money_cost(alone) == pytest.approx((20 * asked + 300 * written) / 1e6)


@pytest.mark.slow
def test_a_run_for_the_bill_takes_no_look_and_fields_are_priced_by_the_document(tmp_path):
    items = [{"text": f"Invoice {n}", "answer": {"total": 1, "paid": True}} for n in range(60)]
    with serving(lambda _: (200, completion('{"total": 1, "paid": true}'))) as url:
        model = {"url": url, "model": "m", "price": {"input": 100, "output": 250}}
        study = Study(tmp_path, items, model, conditions=["extract"], until="decided")
        study.config["items"]["n"] = 30
        assert study.generate("fit_signals") == 30
        del study.config["items"]["n"]
        printed = study.run()
    assert "14 tokens a document" in printed and "1,000 documents cost about 2.00" in printed
    assert json.loads((tmp_path / "results/policies/m.json").read_text())["basis"]["look"] == 1
    assert len(json.loads((tmp_path / "replies/looks.json").read_text())["looks"]["items"]) == 1
