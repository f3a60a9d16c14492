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
from confscreen.inference.collection.collect import export, generate_missing
from confscreen.inference.collection.turn_order import turns_of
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
        asked = Asked(conversation.probe, conversation.contents, "words")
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
        return 200, completion("True" if len(request.body["messages"]) > 2 else "New York")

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
    assert [body["max_tokens"] for body in ask.sent] == [32] + [8192] * 8
    assert (ask.account.role, ask.sent[-1]["messages"][-2]["content"]) == ("reasoning", ANSWER)
    assert caplog.text.count("the model thinks") == 1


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


@pytest.mark.parametrize("text", ["word " * 3000, "東京都" * 4000], ids=["words", "no spaces"])
def test_a_prompt_that_the_server_cut_is_noticed(ask, text):
    def reading(tokens):
        return lambda _: (200, completion(ANSWER) | {"usage": {"prompt_tokens": tokens}})

    items = [Item("long", text, ("New York",))]
    with pytest.raises(UserError, match=r"item 'long'.* read only 2,050 tokens"):
        ask(reading(2050), items=items)
    assert ask(reading(3100), items=items)[0]["correct"]
