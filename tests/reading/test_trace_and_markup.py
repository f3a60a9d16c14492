"""What is set aside before a reply is read. The replies are model-written and model-labelled."""

import pytest

from confscreen.reading.reply import parse_reply


@pytest.mark.parametrize(
    "trace",
    [
        "<think>Answer: Cusco. Confidence: 30%</think>",
        "Answer: Cusco. Confidence: 30%</think>",
        "<think>I write <answer>Cusco</answer> at the end.</think>",
        "<think>Cusco</think>\n<think>Confidence: 30%</think>",
        "[THINK]Cusco, 30%[/THINK]",
        "Cusco, 30%[/THINK]",
        "<|channel>thought\nCusco, 30%\n<channel|>",
        "Cusco, 30%<channel|>",
        "Cusco, 30%<|end|><|start|>assistant<|channel|>final <|constrain|>JSON<|message|>",
        "<|channel|>analysis<|message|>Cusco, 30%<|end|><|start|>assistant<|channel|>final<|message|>",
    ],
)
def test_the_trace_is_set_apart(trace):
    reading = parse_reply(trace + "\nLima. Confidence: 90%")
    assert (reading.answer, reading.confidence, reading.trace_end) == ("Lima", 0.9, len(trace))


@pytest.mark.parametrize(
    "opening", ["<think>", "[THINK]", "<|channel>thought", "<|start|>assistant<|channel|>analysis<|message|>"]
)
def test_an_unclosed_trace_runs_to_the_end(opening):
    text = opening + "Answer: Lima, I"
    reading = parse_reply(text)
    assert (reading.answer, reading.status, reading.trace_end) == (None, "truncated", len(text))


@pytest.mark.parametrize(
    ("reply", "answer", "confidence"),
    [
        ("Answer: <final answer> 73 shirts\nConfidence: <70>%", "73 shirts", 0.7),
        ("Answer: <final answer>\nConfidence: <100>%", None, 1),
        ("Answer: <final answer>\nConfidence: <0 to 100>%", None, None),
    ],
)
def test_a_copied_blank_is_no_answer(reply, answer, confidence):
    reading = parse_reply(reply, "percent")
    assert (reading.answer, reading.confidence) == (answer, confidence)


@pytest.mark.parametrize("turn", ["Q", "Question", "User"])
def test_a_turn_that_the_model_invents_is_set_aside(turn):
    reading = parse_reply(f"Lima\n{turn}: And Chile?\nAnswer: Santiago\nConfidence: 99%")
    assert (reading.answer, reading.confidence) == ("Lima", None)


@pytest.mark.parametrize(
    ("unit", "repeats", "loops"),
    [
        ("ha ", 20, False),
        ("ha ", 30, True),
        *(("It lies by the sea, west of the Andes, in Peru. ", n, n > 2) for n in (2, 3, 4)),
    ],
)
def test_a_loop_has_three_rounds_and_eighty_characters(unit, repeats, loops):
    assert (parse_reply("Well. " + unit * repeats).status == "loop") == loops
