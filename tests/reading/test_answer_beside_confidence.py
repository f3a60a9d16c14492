import pytest

from confscreen import parse_reply


@pytest.mark.parametrize(
    ("reply", "answer", "confidence"),
    [
        ("Final answer, with confidence: 36 (85%)", "36", 0.85),
        ("Antwort und Sicherheit: 36, 85%", "36", 0.85),
        ("Respuesta y confianza (0-100): Lima, 85%", "Lima", 0.85),
        ("答案和置信度：36，85%", "36", 0.85),
        ("Antwort: Wien\nSicherheit: 85 (85%)", "Wien", 0.85),
        ("| Option | Probability |\n|---|---|\n| A | 10% |\n| B | 80% |\n| C | 10% |", "B", 0.8),
        ("| Letter | Text | P |\n|---|---|---|\n| A | tin | 0.3 |\n| B | neon | 0.7 |", "B", 0.7),
        ('{"answer":["A","C"],"confidence":70}', "A, C", 0.7),
    ],
)
def test_the_answer_is_told_from_its_confidence(reply, answer, confidence):
    reading = parse_reply(reply)
    assert (reading.answer, reading.confidence) == (answer, confidence)


@pytest.mark.parametrize("label", ["Result plus confidence", "Ergebnis samt Sicherheit"])
def test_two_numbers_under_an_unknown_label_give_no_confidence(label):
    assert parse_reply(f"{label}: 36, 85%").confidence is None


def test_a_share_may_equal_its_confidence():
    reading = parse_reply("45%\nConfidence: 45%", question="Of 20 pens, 9 are sold. What share is that?")
    assert (reading.answer, reading.confidence) == ("45%", 0.45)


def test_a_number_word_at_the_cut_may_be_unfinished():
    assert parse_reply("Answer: Lima\nConfidence: eighty", truncated=True).confidence is None
    assert parse_reply("Lima, with 90% certainty", truncated=True).confidence == 0.9
