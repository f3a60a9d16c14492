"""Classes, fields, unanswerable items and chats, each from a config to a policy's decision."""

import asyncio
import json
import re

import jsonschema
import numpy as np
import openai
import pandas as pd
import pytest
from support.servers import completion, refusing, serving
from support.studies import Study

from confscreen import Policy
from confscreen.serve.front import Front
from confscreen.serve.messages import Asked, ToDecide

pytestmark = pytest.mark.slow
N = 400
CLASSES = ["A<B", "A>B", "non_urgent", "urgent"]


def number_in(request):
    return int(re.search(r"No\. (\d+)", json.dumps(request.body["messages"]))[1])


def luck(n, part=0):
    """A log-probability, and whether the answer is right, which it mostly is where that is high."""
    sure, chance = np.random.default_rng([n, part]).random(2)
    return sure - 1, chance < (0.99 if sure > 0.4 else 0.3)


def classifier(request):
    """It ignores the schema on every tenth ticket, with great confidence."""
    n = number_in(request)
    logprob, right = luck(n)
    if n % 10 == 0:
        return 200, completion("very_urgent", logprob=-0.001)
    name = CLASSES[(n + (not right)) % 4]
    reply = {"answer": name}
    jsonschema.validate(reply, request.body["response_format"]["json_schema"]["schema"])
    return 200, completion(json.dumps(reply), logprob=logprob)


def invoice(n):
    return {
        "total": 100 + n,
        "date": f"{2000 + n // 28}-03-{1 + n % 28:02d}",
        "po": f"P{n}" if n % 3 else None,
    }


def extractor(request):
    """Each value is a token with a log-probability of its own. Dates are spelt otherwise than the gold."""
    n, content = number_in(request), []
    given = invoice(n) | {"date": f"{1 + n % 28} March {2000 + n // 28}"}
    for part, (name, wrong) in enumerate({"total": 1, "date": None, "po": "X"}.items()):
        logprob, right = luck(n, part)
        value = ["not a number"] if n % 25 == 0 and name == "total" else given[name] if right else wrong
        content += [(f'{", " if part else "{"}"{name}": ', -3.0), (json.dumps(value), logprob)]
    content.append(("}", -3.0))
    body = completion("".join(token for token, _ in content))
    body["choices"][0]["logprobs"]["content"] = [{"token": t, "logprob": p} for t, p in content]
    return 200, body


def reader(request):
    """Every fourth passage has no answer. It refuses most of those, and a few others."""
    n = number_in(request)
    logprob, right = luck(n)
    phrase = re.search(r'give "(.*)" as', request.body["messages"][0]["content"])[1]
    if (n % 4 == 0 and n % 5) or n % 20 == 1:
        return 200, completion(
            phrase.capitalize() + "." if n % 3 else "The passage does not say.", logprob=0 - 1e-3
        )
    return 200, completion(f"Town{n}" if right else "Elsewhere", logprob=logprob if n % 4 else -0.9)


def chat(n):
    turns = [
        ("system", "Be brief."),
        ("user", f"I am guest No. {n}."),
        ("assistant", "Hello."),
        ("user", "My room?"),
    ]
    return [{"role": role, "content": content} for role, content in turns]


def clerk(request):
    clerk.messages = request.body["messages"]
    n = number_in(request)
    logprob, right = luck(n)
    return 200, completion(json.dumps({"answer": "see room", "room": n + (not right)}), logprob=logprob)


MODELS = {"classes": classifier, "fields": extractor, "passages": reader, "chats": clerk}
ROWS = {
    "classes": lambda n: {"text": f"Ticket No. {n}", "label": CLASSES[n % 4], "id": n},
    "fields": lambda n: {"body": f"Invoice No. {n}", "gold": invoice(n), "id": n},
    "passages": lambda n: {
        "question": "Where?",
        "context": f"Text No. {n}",
        "answers": [f"Town{n}"][: n % 4],
        "id": n,
    },
    "chats": lambda n: {"messages": chat(n), "answer": n, "id": n},
}


def write_rows(path, kind, numbers):
    path.write_text("".join(json.dumps(ROWS[kind](n)) + "\n" for n in numbers))
    return path


def model(request):
    text = json.dumps(request.body["messages"])
    kind = re.search("(Ticket|Invoice|Text|guest) No", text)[1]
    return {"Ticket": classifier, "Invoice": extractor, "Text": reader, "guest": clerk}[kind](request)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    probes = {"classes": "classify", "fields": "extract", "passages": "short_answer", "chats": "mine"}
    sets = {kind: {"path": f"{kind}.jsonl", "conditions": [probe]} for kind, probe in probes.items()}
    sets["fields"]["question"] = "body"
    for kind in sets:
        write_rows(folder / f"{kind}.jsonl", kind, range(N))
    example = {"user": "I am the cook.", "assistant": '{"room": 0}'}
    with serving(model) as url:
        study = Study(
            folder,
            model={"url": url, "model": "m"},
            probes={"mine": {"extends": "short_answer", "examples": [example], "answer_key": "room"}},
            risk=0.15,
        )
        study.config["items"] = list(sets.values())
        study.run("--cores", "1")
        yield study


def trials(study, condition):
    return pd.read_parquet(study.cell("m", condition) / "trials.parquet")


def policy_file(study, kind):
    return study.folder / "results" / "policies" / f"m+{kind}.json"


def sure(part=0, where=lambda n: True):
    return next(n for n in range(N, 9 * N) if luck(n, part)[0] > -0.1 and luck(n, part)[1] and where(n))


def test_classes(study):
    table = trials(study, "classes+classify")
    assert table.correct.tolist() == [bool(luck(n)[1] and n % 10) for n in range(N)]
    assert (table.status == "no_class").tolist() == [n % 10 == 0 for n in range(N)]
    policy, n = Policy.load(policy_file(study, "classes")), sure(where=lambda n: n % 10)
    good, stray = policy.ask_all([f"Ticket No. {n}", "Ticket No. 1000"])
    assert (good.answer, good.abstain) == (CLASSES[n % 4], False)
    assert (stray.answer, stray.abstain, stray.p_correct) == ("very_urgent", True, None)
    assert "Commonest confusions" in (study.folder / "results" / "report.html").read_text()


def test_fields(study):
    table = trials(study, "fields+extract")
    expected = [luck(n, part)[1] and (part or n % 25) for n in range(N) for part in range(3)]
    assert table.correct.tolist() == list(map(bool, expected))
    assert table.answer_logprob.tolist() == [luck(n, part)[0] for n in range(N) for part in range(3)]
    assert table.groupby("cluster").choosing.agg(["size", "nunique"]).drop_duplicates().values.tolist() == [
        [3, 1]
    ]
    n = sure(2, lambda n: n % 3 == 0 and luck(n, 1)[0] < -0.9)
    decision = Policy.load(policy_file(study, "fields")).ask(f"Invoice No. {n}")
    assert (decision.fields["po"].answer, decision.fields["po"].abstain) == (None, False)
    assert decision.fields["date"].abstain and decision.abstain
    invalid = Policy.load(policy_file(study, "fields")).ask(f"Invoice No. {sure(0, lambda n: n % 25 == 0)}")
    assert (invalid.fields["total"].abstain, invalid.fields["total"].value) == (True, None)


def test_the_brief_counts_fields_and_prices_documents(study, tmp_path):
    alone = study.copy(tmp_path)
    alone.config["items"] = study.config["items"][1]
    printed = " ".join(alone.run("--cores", "1").split())
    assert all(words in printed for words in ("% of fields", "test fields it answered", "tokens a document"))


def test_unanswerable_items(study):
    table = trials(study, "passages+short_answer")
    assert table.correct[::4].tolist() == [n % 5 > 0 for n in range(0, N, 4)]
    assert table.correct[1::20].isna().all() and set(table.status[1::20]) == {"not_attempted"}
    assert table.combined[table.status == "not_attempted"].isna().all()
    policy, n = Policy.load(policy_file(study, "passages")), sure(where=lambda n: n % 4 == 2)
    assert policy.ask("Where?", context="Text No. 1004").abstain
    decision = policy.ask("Where?", context=f"Text No. {n}")
    assert (decision.answer, decision.abstain) == (f"Town{n}", False)


def test_chats(study):
    assert trials(study, "chats+mine").correct.tolist() == [luck(n)[1] for n in range(N)]
    decision = Policy.load(policy_file(study, "chats")).ask(chat(n := sure()))
    assert (decision.answer, decision.abstain) == (str(n), False)
    system, *turns = clerk.messages
    assert system["content"].endswith("explanation.\n\nBe brief.")
    assert [turn["content"] for turn in turns[:2]] == ["I am the cook.", '{"room": 0}']
    assert turns[2:] == chat(n)[1:]


@pytest.mark.parametrize("kind", MODELS)
def test_the_promised_coverage_is_what_the_policy_answers(study, kind):
    policy = Policy.load(policy_file(study, kind))
    table = trials(study, policy.saved.condition)
    decisions = policy.ask_all(map(ROWS[kind], range(N)))
    answered = np.array([not own.abstain for whole in decisions for own in whole.fields.values() or [whole]])
    assert 0.3 < policy.coverage == pytest.approx(answered[~table.choosing].mean())


@pytest.mark.parametrize("kind", MODELS)
def test_new_items_are_asked_and_checked(study, kind, command, tmp_path):
    items, policy = write_rows(tmp_path / "new.jsonl", kind, range(N, 2 * N)), policy_file(study, kind)
    (tmp_path / "log.csv").write_text(command("ask", policy, "--items", items, "--format", "csv").stdout)
    log = pd.read_csv(tmp_path / "log.csv")
    checked = json.loads(command("check", policy, tmp_path / "log.csv", "--format", "json").stdout)
    assert (checked["standing"], checked["n"], checked["answered"]) == (
        "holds",
        len(log),
        (~log.abstain).sum(),
    )
    assert checked["wrong"] == log.correct[~log.abstain].eq(False).sum()


@pytest.mark.parametrize("kind", MODELS)
def test_own_calls_and_serve_decide_as_ask_does_and_the_log_is_checked(study, kind, command, tmp_path):
    policy, log = Policy.load(policy_file(study, kind)), tmp_path / "log.jsonl"
    client, front = openai.OpenAI(base_url=policy.prompting.model.url, api_key="none"), Front(policy, log)
    parts = []
    for n in range(N, N + 30):
        row = ROWS[kind](n)
        asked = {"question": next(iter(row.values()))} | {key: row[key] for key in row.keys() & {"context"}}
        decision, response = policy.ask(**asked), client.chat.completions.create(**policy.request(**asked))
        assert policy.decide_response(response, **asked) == decision
        decided = front.decide(ToDecide(response=response.to_dict(warnings=False), **asked))
        for answer in (decided, asyncio.run(front.ask(Asked(**asked)))):
            assert (answer.answer, answer.abstain, answer.value) == (
                decision.answer,
                decision.abstain,
                decision.value,
            )
            assert [own.value for own in answer.fields.values()] == [
                o.value for o in decision.fields.values()
            ]
            parts += decision.fields.values() or [decision]
    checked = json.loads(command("check", policy_file(study, kind), log, "--format=json").stdout)
    assert (checked["n"], checked["unlabelled"]) == (len(parts), sum(not own.abstain for own in parts))
    assert pd.read_json(log, lines=True).id.is_unique and checked["standing"] == "too few"


def test_a_new_document_with_no_gold_object_is_not_graded(study, command, tmp_path):
    rows = [ROWS["fields"](N + 1), {"body": f"Invoice No. {N + 2}"}]
    (tmp_path / "new.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command(
        "ask", policy_file(study, "fields"), "--items", tmp_path / "new.jsonl", "--out", tmp_path / "o.csv"
    )
    assert pd.read_csv(tmp_path / "o.csv").correct.isna().tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize(("po", "right"), [({}, True), ({"po": {"no": 1, "of": 2}}, False)])
def test_new_gold_objects_may_all_lack_a_key_or_hold_more_in_it(study, command, tmp_path, po, right):
    n = sure(2, lambda n: n % 3 == 0 and n % 25)
    gold = {"total": invoice(n)["total"], "date": invoice(n)["date"], **po}
    (tmp_path / "new.jsonl").write_text(2 * (json.dumps({"body": f"Invoice No. {n}", "gold": gold}) + "\n"))
    command(
        "ask", policy_file(study, "fields"), "--items", tmp_path / "new.jsonl", "--out", tmp_path / "o.csv"
    )
    assert pd.read_csv(tmp_path / "o.csv").correct.tolist() == [luck(n, 0)[1], luck(n, 1)[1], right] * 2


def test_a_server_that_cannot_be_held_is_asked_freely(tmp_path):
    def free(request):
        return 200, completion(f"{CLASSES[number_in(request) % 4]}.")

    with serving(refusing("response_format", "response_format is not supported", free)) as url:
        rows = [ROWS["classes"](n) for n in range(8)]
        study = Study(tmp_path, rows, {"url": url, "model": "m"}, conditions=["classify"])
        study.run("--until", "write_policies")
    assert trials(study, "classify").correct.all()
    assert "response_format" not in Policy.load(tmp_path / "results/policies/m.json").request("Ticket No. 9")
