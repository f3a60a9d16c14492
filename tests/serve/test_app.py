"""`confscreen serve`, as a process of its own in front of a mock."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from support.policies import NumberedModel, logprob_of, policy_for, served
from support.servers import completion, serving

from confscreen import Policy, UserError
from confscreen.policy.traffic.decision_log import DecisionLog
from confscreen.serve.front import Front
from confscreen.serve.messages import ToDecide

SECRET = "sk-never-written"


class Echoing(NumberedModel):
    """Some servers repeat the key in their errors."""

    def __call__(self, request):
        text = request.body["messages"][-1]["content"]
        if text.startswith("Status"):
            return int(text[-3:]), {"error": {"message": f"No: {request.headers['Authorization']}"}}
        return super().__call__(request)


@pytest.fixture(scope="module")
def url():
    with serving(Echoing()) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("KEY", SECRET)
        yield url


@pytest.fixture(scope="module")
def path(url, tmp_path_factory):
    return policy_for(url, tmp_path_factory.mktemp("policy") / "p.json", model={"api_key_env": "KEY"})


@pytest.fixture(scope="module")
def server(path):
    with served(path, "--max-bytes", 5000) as server:
        yield server


def test_it_answers_as_the_policy_does_and_as_its_description_says(server, path):
    policy, description = Policy.load(path), server("/openapi.json")[1]
    assert server.url.startswith("http://127.0.0.1:")
    assert set(description["paths"]) == {"/ask", "/decide", "/policy"}
    question, response = "Capital 2?", completion("Lima", logprob=logprob_of(2))
    expected = asdict(policy.ask(question)) | {
        "id": "7",
        "promise": policy.promise,
        "risk": 0.1,
        "alarm": None,
    }
    assert server("/ask", {"question": question, "id": 7}) == (200, expected)
    assert server("/decide", {"question": question, "response": response, "id": 7}) == (200, expected)
    by_value = server("/decide", {"value": logprob_of(2), "answer": "Lima", "id": 7})[1]
    assert by_value == expected | {"reply": None}
    jsonschema.validate(by_value, description | {"$ref": "#/components/schemas/Answer"})
    about = server("/policy")[1]
    assert (about["threshold"], about["promise"], about["can_ask"]) == (-0.5, policy.promise, True)


@pytest.mark.parametrize(
    ("route", "body", "status", "words"),
    [
        ("/ask", {}, 422, "`question`: Field required"),
        ("/ask", b'{"question": ', 422, "Send a JSON object"),
        ("/ask", {"question": " "}, 422, "has no question"),
        ("/ask", {"question": "Who?", "context": "A page"}, 422, "without passages"),
        ("/ask", {"question": "A long one?"}, 422, "maximum context length"),
        ("/ask", {"question": "x" * 5000}, 413, "Too Large"),
        ("/ask", {"question": "Status 503"}, 502, "did not answer"),
        ("/decide", {"question": "Who?"}, 422, "either"),
        ("/decide", {"value": 3}, 422, "no value of logprob"),
        ("/decide", {"value": [1, {}]}, 422, "no value of logprob"),
        ("/decide", {"response": completion("Lima")}, 422, "has no question"),
        ("/decide", {"response": {"choices": 1}, "question": "Who?"}, 422, "no chat completion"),
    ],
)
def test_a_bad_request_gets_one_line(server, route, body, status, words):
    got, problem = server(route, body)
    assert got == status and words in str(problem)


def test_on_loopback_it_answers_only_under_its_own_names(server):
    assert server("/policy", headers={"Host": "localhost"})[0] == 200
    assert server("/policy", headers={"Host": "another.example"})[0] == 400


@pytest.mark.slow
@pytest.mark.parametrize("name", ["log.jsonl", "log.csv"])
def test_its_log_is_a_results_file_with_no_secret_and_no_promise_after_an_alarm(
    path, tmp_path, command, name
):
    log, responses = tmp_path / name, []
    for kind, numbers in (("Capital", range(60)), ("=A hard\ncapital", range(60, 160))):
        with served(path, "--log", log) as server, ThreadPoolExecutor(8) as pool:
            bodies = [{"question": f"{kind} {n}?", "cluster": n // 2, "token": SECRET} for n in numbers]
            bodies += [{"question": f"Status {status}"} for status in (400, 401, 403, 500)]
            responses += pool.map(lambda body: server("/ask", body), bodies)
            about = server("/policy")[1]
        assert (about["alarm"] is None) == (about["promise"] is not None) == (kind == "Capital")
        assert SECRET not in server.printed + json.dumps([responses, about]) + log.read_text()
        assert "Traceback" not in server.printed
    assert "Alarm" in server.printed and responses[-5][1]["promise"] is None
    table = pd.read_csv(log) if name.endswith("csv") else pd.read_json(log, lines=True, dtype={"id": str})
    assert set(table.id) == {body["id"] for status, body in responses if status == 200} and len(table) == 160
    assert table.risk[:60].notna().all() and table.risk[-50:].isna().all() and table.cluster.nunique() == 80
    assert command("check", path, log).returncode == 4
    table.assign(correct=table.value > -0.8).to_csv(tmp_path / "labelled.csv", index=False)
    assert command("screen", tmp_path / "labelled.csv").returncode == 0


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv"])
def test_a_log_goes_on_only_in_this_policys_file(url, path, tmp_path, name):
    log, other = tmp_path / name, policy_for(url, tmp_path / "other.json", "numeric", "verbal")
    for _ in range(2):
        Front(Policy.load(path), log).decide(ToDecide(value=-0.2))
    assert log.read_text().count("-0.2") == 2
    with pytest.raises(UserError, match="no log of this policy"):
        Front(Policy.load(other), log)
    for theirs in ("id,question\n1,Who?\n", '{"id": 1}\n'):
        log.write_text(theirs)
        with pytest.raises(UserError, match="no log of this policy"):
            Front(Policy.load(path), log)
        assert log.read_text() == theirs


def test_a_log_that_cannot_be_written_is_reported_and_one_that_was_moved_begins_anew(tmp_path, caplog):
    log = DecisionLog(path := tmp_path / "log.csv", ["id"], "p")
    path.unlink()
    path.mkdir()
    log.add([{"id": "a"}])
    assert "lacks the decision a" in caplog.text
    path.rmdir()
    log.add([{"id": "b"}])
    assert path.read_text() == "id\nb\n"


def test_what_keeps_it_from_starting_is_one_line(path, command, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --host or --port" in command("serve", path, "--port", taken.getsockname()[1]).stderr
    assert (
        ".csv or .jsonl"
        in command("serve", path, "--port=0", "--log", Path(path).with_name("log.txt")).stderr
    )
    monkeypatch.delenv("KEY")
    assert "KEY is not set" in command("serve", path, "--port=0").stderr
