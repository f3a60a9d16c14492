import pytest

from confscreen.core.reasoning_traces import find_trace


@pytest.mark.parametrize(
    "trace",
    [
        "<think>\nChile?\n</think>",
        "Chile?</think>",
        "<think>a</think><think>b</think>",
        "<|channel|>analysis<|message|>Chile?<|end|><|start|>assistant<|channel|>final<|message|>",
        "[THINK]Chile?[/THINK]",
        "<|channel>thought\nChile?\n<channel|>",
    ],
)
def test_a_trace_ends_at_its_last_closing_mark(trace):
    found = find_trace(trace + " Lima")
    assert (found.end, found.closed) == (len(trace), True)


@pytest.mark.parametrize(
    "text", ["\n<think>Chile?", "<|channel|>analysis<|message|>Hm", "a</think> <think>b"]
)
def test_an_unclosed_trace_is_the_whole_text(text):
    assert (find_trace(text).end, find_trace(text).closed) == (len(text), False)


def test_a_text_without_marks_is_a_trace_only_if_the_prompt_opened_one():
    assert find_trace("Lima") is None
    assert not find_trace("Lima", opened=True).closed
