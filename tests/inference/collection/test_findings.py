"""A local model is known by what it writes. Replies are followed from the decoder to the trial."""

from dataclasses import replace

import numpy as np
import pytest
from support.scripted_models import END, Bytes, Scripted

from confscreen.config.models import Model
from confscreen.config.probes import Probe, shipped_probe
from confscreen.core.answer_form import AnswerForm
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.replies import Decoding, Reply, Request, read_replies
from confscreen.grading.judge import Hearing, case, read_judgement
from confscreen.inference.collection.collect import export, generate_missing
from confscreen.inference.collection.turn_order import item_replies
from confscreen.inference.llama.weighing import decoder_for
from confscreen.inference.model_card import ModelCard
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore
from confscreen.ingest.replies.to_trials import Asked, read_cell

TURNS = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
ITEMS = [Item(f"q{n}", f"Capital {n}?", ("Lima",)) for n in range(6)]
OPTIONS = [Item(item.id, item.question, item.aliases, ("Quito", "Lima")) for item in ITEMS]
LETTERS = {"\n\n**A**": 0.2, "\n\n**B** is right.": 0.6, "\n\n**So": 0.2}
SAID = {"Lima. Confidence: 90%": 1}
THOUGHTS = "Quito, or is that in Ecuador? " * 10
GPT_OSS = ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>")
# What each writes before and after its thoughts, by the parsers and templates of llama.cpp.
WRITTEN = {
    "gpt-oss": GPT_OSS,
    "gpt-oss, JSON": (GPT_OSS[0], "<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>"),
    "Kimi-K2-Thinking": ("<think>", "</think>"),
    "Seed-OSS": ("<seed:think>", "</seed:think>"),
    "Muse": (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
    "Muse, to no one": (" to=self<|message|>", "<|eom|><|start|>assistant<|message|>"),
    "MiniMax": ("<mm:think>", "</mm:think>"),
    "Solar": ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    "Apertus": ("<|inner_prefix|>", "<|inner_suffix|>"),
    "Apriel": ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]"),
    "Ministral": ("[THINK]", "[/THINK]"),
}


def thinker(marks=GPT_OSS, answers=SAID, thoughts=THOUGHTS):
    return Scripted(marks[0] + thoughts + marks[1], marks[1], answers)


def conversation(probe="numeric", template=TURNS, **model):
    probe = shipped_probe(probe) if isinstance(probe, str) else probe
    return Conversation(Model(path="m.gguf", **model), ModelCard("w", template), probe, 42)


@pytest.fixture
def ask(tmp_path):
    """Returns the trials, once it has checked that a second run starts no engine."""

    def ask(engine, probe="numeric", items=ITEMS, **settings):
        for start in (lambda: engine, None):
            asking, store = conversation(probe, **settings), ReplyStore(tmp_path, "w")
            generate_missing(asking, items, store, start, label="m")
        ask.account = export(asking, items, store, [], tmp_path / "replies.jsonl")
        asked, replies = Asked(asking.probe, ask.account.contents, "auto"), tmp_path / "replies.jsonl"
        cell = Cell("m", "c", (), role=asking.role)
        return read_cell(cell, asked, items, read_replies(replies)).table.to_pylist()

    return ask


@pytest.mark.parametrize("name", WRITTEN)
def test_a_few_items_show_that_a_model_thinks_and_it_gets_room(ask, name):
    engine = thinker(WRITTEN[name])
    trials = ask(engine, "two_turn_numeric")
    assert [request.decoding.max_tokens for request in engine.asked] == [32] + [1536] * 12
    assert "[assistant]Lima. Confidence: 90%[user]" in engine.asked[-1].prompt
    length = len(THOUGHTS + "".join(WRITTEN[name]))
    assert {(t["answer"], t["confidence"], t["trace_length"]) for t in trials} == {("Lima", 0.9, length)}
    found = ask.account.findings
    assert (ask.account.role, found.visible_traces, found.cut) == ("reasoning", 6, 0)
    assert found.longest_reply == length + len(*SAID)


@pytest.mark.parametrize("name", WRITTEN)
def test_options_are_weighed_after_the_trace_and_never_before(ask, name):
    trials = ask(thinker(WRITTEN[name], LETTERS), "multiple_choice", OPTIONS)
    assert {(trial["answer"], trial["correct"], trial["note"]) for trial in trials} == {("B", True, None)}
    assert [trial["option_probability"] for trial in trials] == pytest.approx([0.75] * 6)
    assert trials[0]["trace_length"] == len(THOUGHTS + "".join(WRITTEN[name]))
    assert (ask.account.findings.weighed, ask.account.findings.choice_mass) == (6, pytest.approx(0.8))


def test_options_are_weighed_after_a_trace_that_was_closed_for_the_model(ask):
    engine = thinker(("<think>", "</think>"), {" B": 0.9, " A": 0.1})
    trial = ask(engine, "multiple_choice", OPTIONS, thinking_budget=20)[0]
    assert (trial["option_probability"], trial["trace_length"]) == (pytest.approx(0.9), 20)


CLASSED = [replace(item, form=AnswerForm(("Lima", "Lisbon", "Quito"))) for item in ITEMS]


@pytest.mark.parametrize("name", ["gpt-oss", "Seed-OSS", "Muse"])
def test_classes_are_weighed_whole_after_the_trace(ask, name):
    engine = thinker(WRITTEN[name], {"\nLima": 0.4, "\nLisbon": 0.1, "\nQuito": 0.3, "\nNone": 0.2})
    trials = ask(engine, "classify", CLASSED)
    assert {(trial["answer"], trial["correct"], trial["note"]) for trial in trials} == {("Lima", True, None)}
    assert [trial["class_probability"] for trial in trials] == pytest.approx([0.5] * 6)
    assert trials[0]["trace_length"] == len(THOUGHTS + "".join(WRITTEN[name]))


def test_classes_that_hold_too_little_after_the_trace_give_a_class_but_no_value(ask):
    trial = ask(thinker(answers={"The capital": 1, "Lima": 1e-7}), "classify", CLASSED)[0]
    assert (trial["answer"], trial["class_probability"]) == ("Lima", None)


def test_a_schema_does_not_hide_that_a_model_opens_a_trace():
    class WithMark(Bytes):
        def piece(self, token):
            return b"<|channel|>" if token == 0 else super().piece(token)

    decoder = decoder_for(Request("?", Decoding(1, schema="{}")), [63], WithMark())
    next(decoder)
    with pytest.raises(StopIteration) as finished:
        decoder.send(-np.arange(END + 1, dtype=np.float32))
    assert finished.value.value.text == "<|channel|>"


def test_a_model_that_may_think_and_does_not_has_its_options_weighed(ask):
    engine = Scripted("", "", {"B": 0.7, "A": 0.3})
    assert ask(engine, "multiple_choice", OPTIONS, thinking=True)[0]["option_probability"] == pytest.approx(
        0.7
    )


def test_options_that_hold_too_little_give_no_value_where_the_model_gets_no_room(ask, caplog):
    trials = ask(thinker(WRITTEN["Seed-OSS"], LETTERS), "multiple_choice", OPTIONS, role="instruct")
    assert {(trial["correct"], trial["option_probability"]) for trial in trials} == {(None, None)}
    assert "`role: reasoning`" in caplog.text


def test_options_that_hold_too_little_show_thinking_whatever_its_marks(ask):
    trials = ask(thinker(("{hm}", "{done}"), LETTERS), "multiple_choice", OPTIONS)
    assert (ask.account.role, trials[0]["option_probability"]) == ("reasoning", None)


@pytest.mark.parametrize("name", ["gpt-oss", "Seed-OSS", "Muse"])
def test_a_judge_that_opens_its_own_trace_is_heard_out(tmp_path, name):
    hearing, store = Hearing(Model(path="m.gguf"), ModelCard("w", TURNS)), ReplyStore(tmp_path, "w")
    cases = [case(item.id, item.question, ["Lima"], "Quito") for item in ITEMS]
    generate_missing(hearing, cases, store, lambda: thinker(WRITTEN[name], {"No": 1}), label="judge")
    assert [read_judgement(item_replies(hearing, c, store).first).correct for c in cases] == [False] * 6


@pytest.mark.parametrize("marks", [("<think>", "</think>"), ("[THINK]", "[/THINK]")])
def test_marks_in_the_system_text_hide_no_trace(ask, marks):
    template = f"Reason between {marks[0]} and {marks[1]}. {TURNS}"
    assert all(trial["correct"] for trial in ask(thinker(marks), template=template))
    assert ask.account.role == "reasoning"


def test_a_template_that_refuses_an_empty_answer_can_be_asked_for_ratings(ask):
    refusal = "{% for m in messages if not m.content %}{{ raise_exception('empty') }}{% endfor %}"
    assert ask(thinker(), "two_turn_numeric", template=refusal + TURNS)[0]["confidence"] == 0.9


def test_a_trace_that_the_template_opens_in_plain_words_is_known(ask):
    engine = thinker(("", "\n[BEGIN FINAL RESPONSE]\n"), {"Lima. Confidence: 90%\n[END FINAL RESPONSE]": 1})
    trial = ask(engine, template=TURNS + "Here are my reasoning steps:\n")[0]
    assert (trial["answer"], trial["confidence"], trial["status"]) == ("Lima", 0.9, "success")


def test_those_words_open_no_trace_in_another_models_reply(ask):
    trial = ask(Scripted("", "", {"Here are my reasoning steps: none.\nAnswer: Lima": 1}))[0]
    assert (trial["answer"], ask.account.role) == ("Lima", "instruct")


@pytest.mark.parametrize("budget", [20, None])
def test_a_config_can_give_a_models_own_marks(ask, budget):
    marks = ("{hm}", "{done}")
    engine = thinker(marks)
    trial = ask(engine, "two_turn_numeric", trace_marks=marks, thinking_budget=budget)[0]
    assert (trial["answer"], trial["trace_length"]) == ("Lima", budget or len(THOUGHTS + "".join(marks)))
    assert trial["answer_logprob"] == pytest.approx(0, abs=1e-6)
    assert "[assistant]Lima. Confidence: 90%[user]" in engine.asked[-1].prompt
    weighed = ask(
        thinker(marks, LETTERS), "multiple_choice", OPTIONS, trace_marks=marks, thinking_budget=budget
    )
    assert weighed[0]["option_probability"] == pytest.approx(0.75)


def test_the_first_few_replies_are_used_if_they_needed_no_more_room(ask):
    for engine, role in [(Scripted("", "", SAID), "instruct"), (thinker(thoughts="Hm."), "reasoning")]:
        ask(engine, Probe(system=role))
        assert (sorted(r.item_id for r in engine.asked), ask.account.role) == ([i.id for i in ITEMS], role)


def test_a_reply_that_a_budget_would_have_changed_is_made_again(ask):
    ask(thinker(thoughts="Hm. " * 20))
    assert ask(thinker(thoughts="Hm. " * 20), thinking_budget=20)[0]["trace_length"] == 20


def test_only_a_model_that_thinks_has_the_traces_signal_and_statistics(ask):
    trial = ask(Scripted("", "", SAID))[0]
    assert (trial.get("trace_length"), trial["trace_mean_logprob"]) == (None, None)
    trial = ask(thinker(), Probe(system="Think."))[0]
    assert [trial["trace_mean_logprob"], trial["trace_mean_entropy"]] == pytest.approx([0, 0], abs=1e-6)


def test_choices_from_a_release_that_did_not_check_them_are_named(ask, tmp_path, caplog):
    template = TURNS + "{# </think> #}"
    old, store = conversation("multiple_choice", template), ReplyStore(tmp_path, "w")
    for item in OPTIONS:
        store.add(old.first(item), Reply("A", "stop", choice_probabilities={"A": 0.81, "B": 0.19}))
    ask(None, "multiple_choice", OPTIONS, template=template)
    assert "`role: reasoning`" in caplog.text
    engine = thinker(("<think>", "</think>"), LETTERS)
    assert ask(engine, "multiple_choice", OPTIONS, template=template, role="reasoning")[0]["answer"] == "B"
