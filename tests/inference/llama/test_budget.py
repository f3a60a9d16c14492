from contextlib import closing

import numpy as np
import pytest
from support.scripted_models import END, Bytes

from confscreen.config.probes import Probe
from confscreen.core.items import Item
from confscreen.core.model_roles import Role
from confscreen.core.reasoning_traces import TRACE_MARKS, find_trace
from confscreen.core.replies import Decoding, Request, token_bytes
from confscreen.inference.llama.engine import LlamaEngine
from confscreen.inference.llama.weighing import decoder_for
from confscreen.ingest.replies.read_by_probe import read_first
from confscreen.reading.token_logprobs import measure_reply

ANSWER = "Lima. Confidence: 90%"


def decoded(prompt, script, closing_mark="</think>", budget=40):
    """A model that follows `script`, and gives the answer once its trace is closed."""
    request = Request(prompt, Decoding(300, thinking_budget=budget))
    decoder = decoder_for(request, list(prompt.encode()), Bytes())
    wanted = next(decoder)
    while True:
        written = bytes(wanted[len(prompt.encode()) :])
        _, closed, answered = written.partition(closing_mark.encode())
        rest = ANSWER.encode()[len(answered) :] if closed else script.encode()[len(written) :]
        logits = np.zeros(END + 1, np.float32)
        logits[rest[0] if rest else END] = 8
        try:
            wanted = decoder.send(logits)
        except StopIteration as finished:
            return finished.value


@pytest.mark.parametrize("marks", [m for m in TRACE_MARKS if m.trained], ids=lambda marks: marks.opening)
@pytest.mark.parametrize("in_prompt", [False, True])
def test_a_trace_over_budget_is_closed_and_the_model_answers(marks, in_prompt):
    prompt, opening = (f"?{marks.opening}\n", "") if in_prompt or marks.prose else ("?", marks.opening)
    reply = decoded(prompt, opening + "hmm " * 200, marks.closing)
    assert (reply.finish, reply.text[find_trace(reply.text).end :]) == ("stop", ANSWER)
    assert reply.forced == (40, len(reply.tokens) - len(ANSWER))
    assert b"".join(map(token_bytes, reply.tokens)) == reply.text.encode()


def test_forced_tokens_enter_no_signal_and_the_trial_says_so():
    reply = decoded("?", "<think>" + "hmm " * 200)
    reading = read_first(reply, Probe(), Item("q", "Capital of Peru?", ()), Role.REASONING)
    measures = measure_reply(reply, reading)
    assert (reading.answer, reading.confidence, reading.status) == ("Lima", 0.9, "success")
    assert reading.note == "the trace was closed for the model"
    assert [measures.answer_logprob, measures.mean_logprob] == pytest.approx([reply.logprobs[-1]] * 2)
    assert measures.trace_tokens == 40


@pytest.mark.parametrize("script", ["<think>hm</think>", "No trace, " * 10])
def test_a_reply_with_no_open_trace_is_left_alone(script):
    assert decoded("?", script, budget=20) == decoded("?", script, budget=None)


def test_a_model_that_would_stop_inside_its_trace_answers():
    assert decoded("?", "<think>hm").text.endswith(f"</think>{ANSWER}")


@pytest.mark.model
def test_a_real_model_goes_on_from_the_forced_tokens(tiny_gguf):
    prompts = [
        f"<|im_start|>user\nTell me about {place}.<|im_end|>\n<|im_start|>assistant\n<think>\n"
        for place in ("Peru", "the history of Chile")
    ]
    with closing(LlamaEngine(tiny_gguf, threads=1)) as engine:
        for request, reply in list(
            engine.generate([Request(p, Decoding(40, thinking_budget=8)) for p in prompts])
        ):
            start, end = reply.forced
            assert start <= 8
            assert reply.reply_tokens <= 40
            so_far = request.prompt + "".join(reply.tokens[:end])
            ((_, plain),) = engine.generate([Request(so_far, Decoding(1))])
            assert plain.tokens == reply.tokens[end : end + 1]
            assert plain.logprobs == pytest.approx(reply.logprobs[end : end + 1], abs=0.3)
