"""Ratings that go on from their first reply's cache, on a real model."""

import pytest
from support.studies import STARTER_ITEMS

from confscreen.config.models import Model
from confscreen.config.probes import shipped_probe
from confscreen.core.items import Item
from confscreen.inference.collection.collect import generate_missing
from confscreen.inference.llama.engine import LlamaEngine
from confscreen.inference.llama.gguf_card import gguf_card
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.reply_store import ReplyStore

pytestmark = pytest.mark.model
ITEMS = [Item(str(n), item["question"], ()) for n, item in enumerate(STARTER_ITEMS[::70])]


def ask(path, folder, probes, **settings):
    model, card = Model(path=str(path), **settings), gguf_card(path)
    own, *others = (Conversation(model, card, shipped_probe(name), 1) for name in probes)
    store = ReplyStore(folder, card.weights)

    def start():
        return LlamaEngine(path, threads=1, batch=model.batch)

    return generate_missing(own, ITEMS, store, start, label="m", others=others), store


def records(store):
    return sum(len(path.read_bytes().splitlines()) for path in store.folder.glob("*.jsonl"))


def test_a_question_is_read_once_for_its_answer_and_all_its_ratings(tiny_gguf, tmp_path, passes):
    tally, store = ask(tiny_gguf, tmp_path, ["short_answer", "bet", "p_true", "bet"], max_tokens=8)
    assert (tally.generated, tally.for_others, records(store)) == (
        3 * len(ITEMS),
        2 * len(ITEMS),
        3 * len(ITEMS),
    )
    engine = LlamaEngine(tiny_gguf, threads=1)
    fed = b"".join(engine.model.piece(token) for feeds in passes for feed in feeds for token in feed.tokens)
    engine.close()
    assert [fed.decode().count(item.question[-20:]) for item in ITEMS] == [1] * len(ITEMS)


@pytest.mark.slow
def test_a_stored_rating_is_not_made_again_when_its_first_reply_is(tiny_gguf, tmp_path):
    _, store = ask(tiny_gguf, tmp_path, ["bet"], max_tokens=8)
    (file,) = store.folder.glob("*.jsonl")
    file.write_bytes(b"".join(line for line in file.read_bytes().splitlines(True) if b"NO BET" in line))
    tally, store = ask(tiny_gguf, tmp_path, ["bet"], max_tokens=8)
    keys = store.listed_keys()
    assert records(store) == len(keys) == len(ITEMS) + tally.generated
    assert tally.generated < 2 * len(ITEMS)


def test_one_at_a_time_reads_every_prompt_whole(tiny_gguf, tmp_path, passes):
    ask(tiny_gguf, tmp_path, ["p_true"], max_tokens=2, batch=1)
    prompts = [len(feed.tokens) for (feed,) in passes if len(feed.tokens) > 1]
    assert len(prompts) == 2 * len(ITEMS)
    assert min(prompts[len(ITEMS) :]) > min(prompts[: len(ITEMS)])
