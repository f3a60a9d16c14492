import tomllib
from pathlib import Path

import pytest

from confscreen.core.code_hash import files_behind
from confscreen.errors import UserError
from confscreen.reading import reply_labels
from confscreen.reading.reply import parse_rating, parse_reply
from confscreen.reading.reply_labels import ReplyLabels

DATA = Path(reply_labels.__file__).with_suffix(".toml")
LANGUAGES = tomllib.loads(DATA.read_text("utf-8"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_shipped_label_is_read(language):
    words = LANGUAGES[language]
    for label in words.get("answer", ()):
        assert parse_reply(f"Not Cusco.\n{label}: Lima").answer == "Lima", label
    for field, confidence in (("confidence", 0.8), ("doubt", None)):
        for label in words.get(field, ()):
            reading = parse_reply(f"Lima\n{label.capitalize()}: 80%")
            assert (reading.answer, reading.confidence) == ("Lima", confidence), label


def test_an_unknown_label_is_named_and_can_be_added():
    text = "Ateb: Caerdydd\nHyder: 80%"
    assert "Hyder" in parse_reply("Caerdydd\nHyder: 80%").note
    welsh = ReplyLabels(answer=["Ateb:"], confidence="hyder")
    assert {welsh} == {ReplyLabels(("Ateb",), ("hyder",))}
    reading = parse_reply(text, labels=welsh)
    assert (reading.answer, reading.confidence) == ("Caerdydd", 0.8)
    assert parse_rating("Hyder (0-10): 8", "percent", labels=welsh).confidence == 0.8
    assert parse_reply(text).confidence is None


@pytest.mark.parametrize(
    "given", [{"answer": [" "]}, {"confidence": [5]}, {"answer": "x", "confidence": "X"}]
)
def test_a_bad_label_is_refused(given):
    with pytest.raises(UserError, match="label"):
        ReplyLabels(**given)


def test_the_code_hash_follows_the_labels():
    assert DATA.resolve() in files_behind(Path(reply_labels.__file__).resolve())
