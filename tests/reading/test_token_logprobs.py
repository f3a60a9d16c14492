import pytest
from hypothesis import given
from hypothesis import strategies as st

from confscreen.core.replies import Reply, token_text
from confscreen.reading.reply import Reading, Status, parse_reply
from confscreen.reading.token_logprobs import TokenMeasures, measure_reply


def measure(tokens, logprobs, reading=None):
    text = b"".join(tokens).decode(errors="replace")
    reply = Reply(text, "stop", tokens=list(map(token_text, tokens)), logprobs=logprobs)
    return measure_reply(reply, reading or parse_reply(text))


def test_trace_answer_and_rest_are_told_apart():
    tokens = [b"<think>", b"hm", b"</think>", b"Answer:", b" Li", b"ma", b"\nConfidence: 90%"]
    assert measure(tokens, [-9, -9, -9, -1, -2, -4, -1]) == TokenMeasures(
        -3, -2, 3, logprobs=(-2, -4), trace_logprobs=(-9, -9, -9)
    )


def test_a_character_split_over_tokens_counts_for_each():
    tokens = [b"Answer: ", b"\xe6", b"\x9d", b"\xb1", b"\nConfidence: 90%"]
    assert measure(tokens, [-9, -1, -2, -3, -9]).answer_logprob == -2


def test_broken_bytes_shift_nothing():
    tokens = [b"\xff\xe6\x9d", b"</think>", b"Lima", b". Confidence: 90%"]
    assert measure(tokens, [-9, -9, -1, -3]) == TokenMeasures(
        -1, -2, 2, logprobs=(-1,), trace_logprobs=(-9, -9)
    )


def test_what_is_not_there_is_missing():
    assert measure([], []) == TokenMeasures(None, None, 0)
    assert measure([b"<think>", b"hm"], [-1, -1]) == TokenMeasures(None, None, 2, trace_logprobs=(-1, -1))
    assert measure([b"90%"], [-1]) == TokenMeasures(None, -1, 0)


@given(st.text(min_size=1, max_size=12), st.data())
def test_agrees_with_byte_offsets(text, data):
    raw = text.encode()
    cuts = sorted(data.draw(st.sets(st.integers(0, len(raw)))) | {0, len(raw)})
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    pieces = [(cuts[i], cuts[i + 1]) for i in range(len(cuts) - 1)]
    inside = [-1 - a for a, b in pieces if a < len(text[:end].encode()) and b > len(text[:start].encode())]
    reading = Reading(text[start:end], None, Status.SUCCESS, answer_spans=((start, end),))
    measures = measure([raw[a:b] for a, b in pieces], [-1 - a for a, _ in pieces], reading)
    assert measures.answer_logprob == pytest.approx(sum(inside) / len(inside))
