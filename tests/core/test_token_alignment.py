import pytest
from gguf.vocab import bytes_to_unicode
from hypothesis import given
from hypothesis import strategies as st

from confscreen.core.token_alignment import place_tokens

LOST = "\ufffd"


def spelled(tokens, text):
    places = place_tokens([token.encode() for token in tokens], text)
    return places and [place and text[slice(*place)].strip() for place in places]


@pytest.mark.parametrize(
    ("tokens", "text", "expected"),
    [
        (["New", "York", "."], "New York.", ["New", "York", "."]),
        (["▁New", "▁York", "<0x0A>", "9", "</s>"], "New York\n9", ["New", "York", "", "9", None]),
        (["S", "Ã£o", "ĠPaulo", "Ċ", "<|im_end|>"], "São Paulo\n", ["S", "ão", "Paulo", "", None]),
        (["It", " is", " " + LOST, LOST, "京", "."], "It is 東京.", ["It", "is", "東", "東", "京", "."]),
        ([LOST, LOST, LOST, " ok"], "東 ok", ["東", "東", "東", "ok"]),
        (["", "", "東", "京", ""], "東京", ["東", "東", "東", "京", None]),
        (["<think>", "s", "</think>", "\n\n", "s", "</s>"], "s", [None, None, None, None, "s", None]),
        (["Hm</think>Li", "ma<|end|>"], "Lima", ["Li", "ma"]),
        (["<answer>", "A", "</answer>", "<eos>"], "<answer>A</answer>", ["<answer>", "A", "</answer>", None]),
        (["Hm", "m"], "", [None, None]),
        (["Chile"], "Lima", None),
        (["ma"], "Lima", None),
        ([LOST, "ma"], "Lima", None),
    ],
)
def test_each_token_is_placed_in_the_text(tokens, text, expected):
    assert spelled(tokens, text) == expected


def byte_level(piece):
    return "".join(map(bytes_to_unicode().get, piece.encode()))


@given(
    st.lists(st.from_regex(r" ?[abé東9.]{1,3}", fullmatch=True), min_size=1, max_size=8),
    st.sampled_from([str, str.strip, byte_level, lambda piece: piece.replace(" ", "▁")]),
)
def test_the_way_that_a_server_spells_tokens_changes_nothing(pieces, spell):
    tokens = ["<think>", "a", "</think>", *map(spell, pieces), "<|im_end|>"]
    assert spelled(tokens, "".join(pieces).strip()) == [None] * 3 + [p.strip() for p in pieces] + [None]
