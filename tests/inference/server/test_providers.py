"""What real providers do, each played by a mock. Replies are followed from the request to the trial."""

from collections import Counter
from math import log

import pytest
from support.servers import completion, refusing, serving

from confscreen.config.models import Model
from confscreen.config.probes import shipped_probe
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.replies import read_replies
from confscreen.errors import UserError
from confscreen.grading.judge import Hearing, case, read_judgement
from confscreen.inference.collection.collect import export, generate_missing
from confscreen.inference.collection.turn_order import item_replies, turns_of
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore
from confscreen.inference.server.backend import card as server_card
from confscreen.inference.server.client import ServerEngine
from confscreen.ingest.replies.to_trials import Asked, read_cell

ITEMS = [Item(f"q{n}", f"Question {n}", ("New York",)) for n in range(4)]
ANSWER = "New York. Confidence: 90%"


def answers(_request):
    return 200, completion(ANSWER)


def with_choice(body=None, **changes):
    body = body or completion(ANSWER)
    return body | {"choices": [body["choices"][0] | changes]}


def for_one_item(response):
    return lambda request: response if "Question 1" in str(request.body) else answers(request)


@pytest.fixture
def ask(tmp_path):
    """Returns the trials. `ask.sent` has the requests of the latest call."""

    def ask(answer, probe="numeric", items=ITEMS, **options):
        ask.sent = []
        with serving(lambda request: ask.sent.append(request.body) or answer(request)) as url:
            model = Model(**{"url": url, "model": "m", "revision": "1", "retries": 1} | options)
            card = server_card(model)
            conversation = Conversation(model, card, shipped_probe(probe), 42)
            store = ReplyStore(tmp_path, card.weights)
            tally = generate_missing(conversation, items, store, lambda: ServerEngine(model), label="m")
        ask.account = export(conversation, items, store, [tally], tmp_path / "replies.jsonl")
        planned, store = (
            Conversation(model, card, shipped_probe(probe), 42),
            ReplyStore(tmp_path, card.weights),
        )
        assert not any(store.missing(requests) for _, requests in turns_of(planned, items, store))
        asked = Asked(conversation.probe, ask.account.contents, "words")
        cell = Cell("m", probe, (), role=conversation.role)
        return read_cell(cell, asked, items, read_replies(tmp_path / "replies.jsonl")).table.to_pylist()

    return ask


AZURE = {
    "code": "content_filter",
    "message": "Filtered.",
    "innererror": {"code": "ResponsibleAIPolicyViolation"},
}
OPENROUTER = {"code": 403, "message": "No.", "metadata": {"reasons": ["violence"], "flagged_input": "Q"}}
FILTERED = "the server's content filter blocked it"
WITHHELD = {
    "azure": ((400, {"error": AZURE}), f"{FILTERED} (Filtered.)"),
    "openrouter": ((403, {"error": OPENROUTER}), f"{FILTERED} (No.)"),
    "openrouter as 200": ((200, {"error": OPENROUTER}), f"{FILTERED} (No.)"),
    "in mid-reply": ((200, with_choice(finish_reason="content_filter", logprobs=None)), FILTERED),
    "gemini": ((200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}), FILTERED),
    "refusal": ((200, completion("", refusal="I cannot.")), "the model refused (I cannot.)"),
}


@pytest.mark.parametrize("probe", ["numeric", "p_true"])
@pytest.mark.parametrize("name", WITHHELD)
def test_a_filtered_prompt_is_a_stored_trial_with_no_answer(ask, name, probe):
    response, note = WITHHELD[name]
    trials = ask(for_one_item(response), probe)
    assert [trial["correct"] for trial in trials] == [True, None, True, True]
    assert [trials[1][name] for name in ("status", "note", "cut_off")] == ["no_answer", note, False]
    assert sum("Question 1" in str(body) for body in ask.sent) == 1
    assert (ask(answers, probe), ask.sent) == (trials, [])


@pytest.mark.parametrize(
    ("response", "said"),
    [
        ((403, {"error": {"message": "No access to this model"}}), "No access to this model.*`api_key_env`"),
        ((400, {"error": {"message": "Bad input: 'is content_filter flagged?'"}}), "answered 400"),
        ((400, [{"error": {"code": 400, "message": "No such model"}}]), r"answered 400 \(No such model\)"),
        ((200, {"error": {"code": 402, "message": "Out of credits"}}), r"answered 402 \(Out of credits\)"),
    ],
)
def test_another_error_is_no_trial_and_is_shown_in_the_providers_words(ask, response, said):
    with pytest.raises(UserError, match=said):
        ask(for_one_item(response))
    assert (ask(answers)[1]["correct"], len(ask.sent)) == (True, 1)


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 502, "message": "Upstream is down"}},
        [{"error": {"code": 503, "message": "Upstream is down"}}],
        with_choice(finish_reason="error", error={"message": "Upstream is down"}),
    ],
)
def test_an_error_with_status_200_is_retried(ask, body):
    with pytest.raises(UserError, match=r"\(Upstream is down\)"):
        ask(lambda _: (200, body, {"Retry-After-Ms": 1}))
    responses = iter([(200, body, {"Retry-After-Ms": 1})])
    assert all(trial["correct"] for trial in ask(lambda request: next(responses, answers(request))))


def test_a_hosted_reasoning_model_is_asked_as_its_errors_say(ask):
    body = with_choice(logprobs=None)
    body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 192}
    server = refusing("logprobs", "You are not allowed to request logprobs", lambda _: (200, body), 403)
    server = refusing("temperature", "Only the default (1) value is supported.", server)
    server = refusing("max_tokens", "Not supported. Use 'max_completion_tokens' instead.", server)
    with pytest.raises(UserError, match=r"`request: \{temperature: null\}`"):
        ask(server)
    with pytest.raises(UserError, match="`logprobs: false`"):
        ask(server, request={"temperature": None})
    trials = ask(server, request={"temperature": None}, logprobs=False)
    assert [(trial["correct"], trial["trace_tokens"]) for trial in trials] == [(True, 192)] * 4
    assert ask.sent[-1].keys() == {"model", "messages", "max_completion_tokens"}


def test_fields_that_change_no_meaning_are_given_up(ask):
    def server(request):
        if "top_p" in request.body:
            return 400, {"error": {"message": "`temperature` and `top_p` cannot both be specified."}}
        if "seed" in request.body:
            return 400, [{"error": {"message": 'Unknown name "seed": Cannot find field.'}}]
        if request.body["top_logprobs"] > 5:
            return 400, {"error": {"message": "'top_logprobs' must be less than or equal to 5."}}
        rated = len(request.body["messages"]) > 2
        return with_tokens(["True"], [0], [("Yes", -30)], "True") if rated else (200, completion("New York"))

    assert [trial["agreement"] for trial in ask(server, "agreement")] == [1] * 4
    assert ask.sent[0].keys() == {
        "model",
        "messages",
        "max_tokens",
        "temperature",
        "logprobs",
        "top_logprobs",
    }
    assert ask.account.engines[-1]["refused"] == ["seed", "top_p"]
    assert [trial["weighted_confidence"] for trial in ask(server, "p_true")] == [1] * 4


def test_request_adds_changes_and_leaves_out_fields_and_enters_the_key(ask):
    ask(answers)
    request = {"top_k": 1, "top_logprobs": 2, "max_tokens": None, "provider": {"order": ["a"]}}
    ask(answers, request=request)
    assert len(ask.sent) == 4
    assert ask.sent[0] | {"messages": None} == {
        **{"model": "m", "messages": None, "temperature": 0, "logprobs": True, "top_logprobs": 2},
        **{"top_k": 1, "provider": {"order": ["a"]}, "max_completion_tokens": 256},
    }
    for same in (dict(reversed(request.items())), {}):
        ask(answers, request=same)
        assert ask.sent == []
    with pytest.raises(UserError, match="another `seed` under `request`"):
        ask(refusing("seed", "No.", answers), request={"seed": 1})


def test_request_cannot_make_samples_alike(ask):
    ask(answers, "agreement", ITEMS[:1], request={"temperature": 0, "seed": 7})
    assert Counter(body["temperature"] for body in ask.sent) == {0: 1, 0.7: 5}
    assert len({body["seed"] for body in ask.sent}) == 6


def with_tokens(tokens, logprobs, others=(), text=ANSWER, **message):
    content = [
        {"token": t, "logprob": p, "top_logprobs": [{"token": a, "logprob": q} for a, q in [(t, p), *others]]}
        for t, p in zip(tokens, logprobs, strict=True)
    ]
    body = with_choice(completion(text, **message), logprobs={"content": content})
    return 200, body | {"usage": {"completion_tokens": len(tokens)}}


TOKENS = ["New", " York", ".", " Confidence:", " 90%"]


@pytest.mark.parametrize("space", [" ", "", "Ġ", "▁"])
@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_tokens_are_stored_as_given_and_aligned_when_read(ask, tmp_path, space, field):
    tokens = ["Hm", "</think>", *(token.replace(" ", space) for token in TOKENS)]
    response = with_tokens(tokens, [-9, -9, -1, -2, -1.5, -3, -5], **{field: "Hm"})
    trial = ask(lambda _: response)[0]
    assert (trial["answer_logprob"], trial["mean_logprob"], trial["trace_tokens"]) == (-1.5, -2.5, 2)
    assert next(read_replies(tmp_path / "replies.jsonl")).first.tokens == tokens


PLACEHOLDERS = "the server's log-probabilities are placeholders"


@pytest.mark.parametrize(
    ("response", "value", "note"),
    [
        (with_tokens(TOKENS, [-1, -9999, -1, -1, -1]), None, PLACEHOLDERS),
        (with_tokens(TOKENS, [0] * 5), None, PLACEHOLDERS),
        (with_tokens(TOKENS, [0] * 5, [("x", -9999)]), None, PLACEHOLDERS),
        (with_tokens(TOKENS, [0] * 5, [("x", -21.5)]), 0, None),
        (with_tokens(["token_id:7"], [-1]), None, "the server's tokens do not spell its reply"),
    ],
)
def test_log_probabilities_that_say_nothing_are_missing_with_the_reason(ask, response, value, note):
    trial = ask(lambda _: response)[0]
    assert (trial["answer_logprob"], trial["note"], trial["confidence"]) == (value, note, 0.9)


@pytest.mark.parametrize(("true", "false", "weighted"), [(0, -9999, None), (log(0.75), log(0.25), 0.75)])
def test_a_rating_is_weighed_by_real_probabilities_only(ask, true, false, weighted):
    response = with_tokens(["ĠTrue"], [true], [("ĠFalse", false)], text="True")
    assert ask(lambda _: response, "p_true")[0]["weighted_confidence"] == pytest.approx(weighted)


def thinker(style):
    def server(request):
        body, trace = request.body, "Chile? " * 300
        if body.get("chat_template_kwargs", {}).get("enable_thinking") is False:
            return answers(request)
        cut = body["max_tokens"] < 300
        answer, finish = ("", "length") if cut else (ANSWER, "stop")
        if style == "inline":
            return 200, completion(f"<think>{trace}" + ("" if cut else f"</think>{answer}"), finish)
        if style == "chunks":
            chunks = [{"thinking": [{"text": trace}]}, {"type": "text", "text": answer}]
            return 200, with_choice(completion(answer, finish), message={"content": chunks})
        return 200, completion(answer, finish, **({"reasoning": trace} if style == "apart" else {}))

    return server


@pytest.mark.parametrize("style", ["inline", "apart", "chunks", "hidden"])
def test_a_first_reply_shows_that_a_model_thinks(ask, style, caplog):
    assert all(trial["correct"] for trial in ask(thinker(style), "two_turn_numeric"))
    assert [body["max_tokens"] for body in ask.sent] == [32] * 4 + [8192] * 8
    assert (ask.account.role, ask.sent[-1]["messages"][-2]["content"]) == ("reasoning", ANSWER)
    assert caplog.text.count("the model thinks") == 1


MANY = [Item(f"q{n}", f"Question {n}", ("New York",)) for n in range(10)]


def number(body):
    return int(body["messages"][-1]["content"].split()[1])


def gemini(request):
    """It thinks longer on later items, and only the total shows it."""
    thought, limit = 40 * number(request.body), request.body["max_tokens"]
    body = completion("New", "length") if thought > limit - 20 else completion(ANSWER)
    usage = body["usage"]
    return 200, body | {"usage": usage | {"total_tokens": sum(usage.values()) + min(thought, limit - 1)}}


@pytest.mark.parametrize("items", [MANY, MANY[::-1]], ids=["easy first", "hard first"])
def test_reasoning_that_only_the_total_shows_gets_room_and_is_counted(ask, items):
    trials = sorted(ask(gemini, items=items), key=lambda trial: trial["item_id"])
    assert [(t["correct"], t["trace_length"]) for t in trials] == [(True, 40 * n) for n in range(10)]
    assert [trial["reply_tokens"] for trial in trials] == [4 + 40 * n for n in range(10)]
    assert (ask.account.findings.hidden_traces, ask.account.findings.cut) == (9, 0)
    whole = [number(body) for body in ask.sent if body["max_tokens"] > 256 or number(body) < 6]
    assert sorted(whole) == list(range(10))


def test_thinking_that_shows_late_costs_only_the_replies_that_it_cut(ask):
    ask(lambda request: gemini(request) if number(request.body) > 7 else answers(request), items=MANY)
    assert sorted(number(body) for body in ask.sent if body["max_tokens"] > 256) == [8, 9]
    assert (len(ask.sent), ask.account.role) == (12, "reasoning")


@pytest.mark.parametrize("total", [914, 15], ids=["a cached prompt", "an end token"])
def test_other_tokens_that_only_the_total_counts_are_no_thinking(ask, total):
    usage = {"prompt_tokens": 10, "completion_tokens": 4, "total_tokens": total}
    ask(
        lambda _: (
            200,
            completion(ANSWER) | {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 900}}},
        )
    )
    assert ask.account.role == "instruct"


def test_a_hidden_trace_is_no_signal_while_earlier_replies_lack_its_count(ask, tmp_path):
    ask(answers, items=MANY[:2])
    for path in tmp_path.glob("*/*.jsonl"):
        path.write_text(path.read_text().replace(', "reasoning_tokens": 0', ""))
    ask(gemini, items=MANY)
    assert (ask.account.role, "traces" in ask.account.contents) == ("reasoning", False)


@pytest.mark.parametrize(
    ("usage", "length"),
    [(None, None), ({"completion_tokens": 0}, None), ({"completion_tokens": 304}, 304)],
    ids=["no count", "a count of 0", "only the whole reply's"],
)
def test_a_hidden_trace_that_one_reply_does_not_count_is_not_taken_for_none(ask, usage, length):
    def server(request):
        return (200, completion(ANSWER) | {"usage": usage}) if number(request.body) == 3 else gemini(request)

    assert [trial["trace_length"] for trial in ask(server, items=MANY)[:5]] == [0, 40, 80, length, 160]


@pytest.mark.parametrize("begun", ["", "New"])
def test_reasoning_that_is_never_counted_apart_gets_room_and_is_no_signal(ask, begun):
    def server(request):
        thought, limit = 1000 * number(request.body), request.body["max_tokens"]
        body = completion(begun, "length") if thought > limit else completion(ANSWER)
        return 200, body | {"usage": {"prompt_tokens": 10, "completion_tokens": min(thought + 4, limit)}}

    assert [trial["correct"] for trial in ask(server, items=MANY)] == [True] * 9 + [None]
    assert (ask.account.role, "traces" in ask.account.contents) == ("reasoning", False)


def test_a_400_for_lack_of_room_is_a_cut_reply(ask):
    words = "Could not finish the message because max_tokens or model output limit was reached."

    def server(request):
        is_cut = request.body["max_tokens"] < 1000 or "Question 3" in str(request.body)
        return (400, {"error": {"message": words}}) if is_cut else answers(request)

    assert [trial["status"] for trial in ask(server)] == ["success"] * 3 + ["truncated"]
    assert ask.account.role == "reasoning"


@pytest.mark.parametrize("logprobs", [None, {"content": [{"token": "New", "logprob": None}]}])
def test_one_reply_without_log_probabilities_is_a_trial_without_their_value(ask, logprobs):
    trials = ask(for_one_item((200, with_choice(logprobs=logprobs))))
    assert [trial["answer_logprob"] for trial in trials] == [-0.25, None, -0.25, -0.25]
    assert (trials[1]["confidence"], len(ask.sent)) == (0.9, 4)
    assert "no log-probabilities" in trials[1]["note"]


def test_a_server_that_gives_no_log_probabilities_is_named_and_its_replies_are_used(ask, caplog):
    assert all(trial["correct"] for trial in ask(lambda _: (200, with_choice(logprobs=None)), items=MANY))
    assert caplog.messages == [
        "m: 4 of the first 4 replies have no log-probabilities, so they give no signal that needs them."
    ]
    assert ("logprobs" in ask.account.contents, ask.account.findings.with_logprobs) == (False, 0)


OPTIONS = [Item(item.id, item.question, item.aliases, ("Boston", "New York")) for item in MANY]


@pytest.mark.parametrize("options", [{}, {"thinking": False}])
def test_a_probe_that_needs_log_probabilities_stops_after_a_few_items(ask, options):
    for paid in (4, 0):
        with pytest.raises(UserError, match="which this probe needs"):
            ask(
                lambda _: (200, with_choice(completion("B"), logprobs=None)),
                "multiple_choice",
                OPTIONS,
                **options,
            )
        assert len(ask.sent) == paid


def test_a_lone_alternative_is_no_certainty(ask, caplog):
    assert ask(lambda _: (200, completion("True")), "p_true")[0]["weighted_confidence"] is None
    assert "no alternative" in caplog.text


@pytest.mark.parametrize("inline", [False, True])
def test_a_servers_options_are_weighed_after_its_trace(ask, inline):
    tokens = ["<think>", "A", "?", "</think>", "\n", "B"]

    def server(request):
        if request.body["max_tokens"] < 100:
            return 200, completion("<think>A" if inline else "", "length")
        text, apart = ("".join(tokens), {}) if inline else ("B", {"reasoning": "A?"})
        return with_tokens(tokens, [-1] * 5 + [log(0.6)], [("A", log(0.2))], text, **apart)

    trial = ask(server, "multiple_choice", OPTIONS)[0]
    assert (trial["correct"], trial["option_probability"]) == (True, pytest.approx(0.75))
    assert trial["trace_length"] in (4, 5)


def test_a_servers_options_that_hold_too_little_show_thinking(ask):
    def server(request):
        if request.body["max_tokens"] < 100:
            return 200, with_choice(
                with_tokens(["Okay"], [0], [("A", -37)], "Okay")[1], finish_reason="length"
            )
        return with_tokens(["Okay", "</think>", "B"], [0, 0, log(0.6)], [("A", log(0.2))], "Okay</think>B")

    assert ask(server, "multiple_choice", OPTIONS)[0]["option_probability"] == pytest.approx(0.75)


def test_a_servers_own_marks_cost_no_reply_again(ask):
    def server(_):
        return 200, completion(f"{{hm}} Boston? Confidence: 5% {{done}} {ANSWER}")

    ask(server)
    trial = ask(server, trace_marks=("{hm}", "{done}"))[0]
    assert (trial["answer"], trial["confidence"], trial["trace_length"], ask.sent) == ("New York", 0.9, 5, [])


def test_a_served_judge_is_asked_as_any_model_is(tmp_path):
    sent, trial = [], case("q", "Who?", ["Ann"], "Bob")
    with serving(lambda request: sent.append(request.body) or (200, completion("No"))) as url:
        model = Model(url=url, model="m", thinking=False, request={"temperature": None, "top_k": 1})
        hearing, store = Hearing(model, server_card(model)), ReplyStore(tmp_path, "w")
        generate_missing(hearing, [trial], store, lambda: ServerEngine(model), label="judge")
    ((body,), judged) = sent, read_judgement(item_replies(hearing, trial, store).first)
    assert (body["max_tokens"], body["top_k"], body["reasoning_effort"]) == (16, 1, "none")
    assert "temperature" not in body
    assert (judged.correct, judged.probability) == (False, None)


@pytest.mark.parametrize("opening", ["<think>", ""], ids=["its own", "its template's"])
def test_a_served_judge_that_thinks_is_heard_out_and_a_cut_trace_is_no_judgement(tmp_path, opening):
    def server(request):
        asked, thoughts = str(request.body), f"{opening}No, wait."
        is_cut = "Endless" in asked or ("Long" in asked and request.body["max_tokens"] < 300)
        return 200, completion(thoughts, "length") if is_cut else completion(f"{thoughts}</think>Yes")

    cases = [case(name, name, ["Ann"], "Anne") for name in ("Short", "Long", "Endless")]
    with serving(server) as url:
        model = Model(url=url, model="m")
        hearing, store = Hearing(model, server_card(model)), ReplyStore(tmp_path, "w")
        generate_missing(hearing, cases, store, lambda: ServerEngine(model), label="judge")
    judged = [read_judgement(item_replies(hearing, c, store).first) for c in cases]
    assert [judgement and judgement.correct for judgement in judged] == [True, True, None]


def test_a_letter_that_opens_a_cut_trace_is_no_answer(ask):
    body = with_tokens(["A", ") might", " be"], [log(0.9)] * 3, [("B", log(0.05))], "A) might be")[1]
    cut = with_choice(body, finish_reason="length")
    trial = ask(lambda _: (200, cut), "multiple_choice", OPTIONS[:1], thinking=True)[0]
    assert (trial["answer"], trial["option_probability"], trial["status"]) == (None, None, "truncated")


@pytest.mark.parametrize(
    ("words", "options", "said"),
    [
        ("Logprobs is not supported for the current model.", {}, "`logprobs: false`"),
        ("Logprobs is not enabled for models/gemini-2.5-pro", {}, "`logprobs: false`"),
        (
            "Reasoning is mandatory for this endpoint and cannot be disabled.",
            {"thinking": False},
            "no `thinking`",
        ),
        ("Invalid 'max_output_tokens': integer below minimum value.", {}, "a `max_tokens` that fits"),
        ("Something is amiss.", {}, "every time"),
    ],
)
def test_a_lasting_refusal_names_its_setting_and_never_says_to_run_again(ask, words, options, said):
    with pytest.raises(UserError, match=said) as raised:
        ask(lambda _: (400, [{"error": {"message": words}}]), **options)
    assert ("run again" in str(raised.value), len(ask.sent)) == (False, 1)


@pytest.mark.parametrize(
    "body",
    [
        completion(f"<think>\n\n</think>{ANSWER}"),
        completion(ANSWER, reasoning="\n"),
        completion(f"Is it [/THINK]? {ANSWER}"),
    ],
)
def test_an_empty_trace_or_an_echoed_mark_is_no_thinking(ask, body):
    ask(lambda _: (200, body), items=[Item("q", "Is it [/THINK]?", ("a",))])
    assert (len(ask.sent), ask.account.role) == (1, "instruct")


def test_a_model_is_still_known_to_think_once_the_item_that_showed_it_is_gone(ask):
    ask(thinker("apart"))
    ask(thinker("apart"), items=ITEMS[1:])
    assert ask.sent == []


@pytest.mark.parametrize(("thinking", "effort", "limit"), [(True, "medium", 8192), (False, "none", 256)])
def test_thinking_is_passed_to_the_server_and_recorded(ask, thinking, effort, limit):
    assert all(trial["correct"] for trial in ask(thinker("apart"), thinking=thinking))
    assert [(b["chat_template_kwargs"], b["reasoning_effort"], b["max_tokens"]) for b in ask.sent] == [
        ({"enable_thinking": thinking, "thinking": thinking}, effort, limit)
    ] * 4
    assert ask.account.thinking is thinking


def test_a_server_must_take_one_of_the_two_switches(ask):
    server = refusing("chat_template_kwargs", "Unknown parameter.", answers)
    with pytest.raises(UserError, match="no `thinking`"):
        ask(refusing("reasoning_effort", "Unknown parameter.", server), thinking=False)
    ask(server, thinking=False)
    assert ask.sent[-1]["reasoning_effort"] == "none"


@pytest.mark.parametrize(
    ("probe", "options", "reply", "advice"),
    [
        ("numeric", {}, "It is", "cut at 256 tokens. Raise the model's `max_tokens`."),
        ("short_answer", {}, "It is", "cut at 32 tokens. Raise the probe's `max_tokens`."),
        ("numeric", {"thinking": True}, "<think>Hm", "a higher `max_tokens`, or `thinking: false`."),
        ("numeric", {"role": "instruct"}, "<think>Hm", "`role: reasoning`"),
        ("numeric", {"thinking": False}, "<think>Hm", "despite `thinking: false`"),
    ],
)
def test_cut_replies_are_named_early_and_once(ask, caplog, probe, options, reply, advice):
    items = [Item(str(n), f"Question {n}", ("a",)) for n in range(10)]
    ask(lambda _: (200, completion(reply, "length")), probe, items, **options)
    (message,) = caplog.messages
    assert message.startswith("m: 4 of the first 4 replies")
    assert advice in message


@pytest.mark.parametrize("field", ["max_tokens", "max_completion_tokens"])
def test_a_limit_under_request_is_named_and_no_cut_reply_is_paid_for_twice(ask, caplog, field):
    ask(lambda _: (200, completion("", "length")), items=MANY, request={field: 400})
    assert [body[field] for body in ask.sent] == [400] * len(MANY)
    assert "cut at 400 tokens. Raise that limit under the model's `request`." in caplog.text


@pytest.mark.parametrize("text", ["word " * 3000, "東京都" * 4000], ids=["words", "no spaces"])
def test_a_prompt_that_the_server_cut_is_noticed(ask, text):
    def reading(tokens):
        return lambda _: (200, completion(ANSWER) | {"usage": {"prompt_tokens": tokens}})

    items = [Item("long", text, ("New York",))]
    with pytest.raises(UserError, match=r"item 'long'.* read only 2,050 tokens"):
        ask(reading(2050), items=items)
    assert ask(reading(3100), items=items)[0]["correct"]
