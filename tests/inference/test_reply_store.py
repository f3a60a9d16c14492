import json
from dataclasses import replace
from functools import partial

import pytest

from confscreen.core.replies import Decoding, Reply, Request, token_text
from confscreen.errors import UserError
from confscreen.inference.reply_store import ReplyStore

WEIGHTS = "ab" * 32
REQUEST = Request("Capital of Peru?", Decoding(16))
REPLY = Reply("é", "stop", 5, 2, [token_text(b"\xc3"), token_text(b"\xa9")], [-0.5, -0.25])
OTHER = replace(REQUEST, prompt="Capital of Chile?")


def reopened(root, *requests):
    store = ReplyStore(root, WEIGHTS)
    store.missing(requests)
    return [store.get(request) for request in requests]


def test_a_reply_comes_back_whole(tmp_path):
    ReplyStore(tmp_path, WEIGHTS).add(REQUEST, REPLY)
    assert reopened(tmp_path, REQUEST, OTHER) == [REPLY, None]
    assert ReplyStore(tmp_path, "cd" * 32).missing([REQUEST]) == [REQUEST]


def test_the_key_holds_what_determines_a_reply_and_nothing_else():
    decodings = [
        Decoding(17),
        Decoding(16, 0.5, 1),
        Decoding(16, 0.5, 2),
        Decoding(16, stop="\n"),
        Decoding(16, choices=("a", "b")),
    ]
    requests = [
        REQUEST,
        OTHER,
        replace(REQUEST, sample=1),
        *(replace(REQUEST, decoding=d) for d in decodings),
    ]
    assert len({request.key(WEIGHTS) for request in requests}) == len(requests)
    assert replace(REQUEST, item_id="renamed").key(WEIGHTS) == REQUEST.key(WEIGHTS)


def test_a_record_torn_at_any_byte_loses_only_itself(tmp_path):
    store = ReplyStore(tmp_path, WEIGHTS)
    store.add(REQUEST, REPLY)
    store.add(OTHER, REPLY)
    (file,) = store.folder.glob("*.jsonl")
    data = file.read_bytes()
    for end in range(data.index(b"\n") + 1, len(data) - 1):
        file.write_bytes(data[:end] + b"\0" * (end % 2 * 50))
        assert reopened(tmp_path, REQUEST, OTHER) == [REPLY, None]


def test_of_two_replies_to_one_request_the_earlier_stands(tmp_path):
    for text in ("first", "second"):
        ReplyStore(tmp_path, WEIGHTS).add(REQUEST, Reply(text, "stop"))
    assert reopened(tmp_path, REQUEST)[0].text == "first"


def test_a_newer_format_is_not_generated_again(tmp_path):
    store = ReplyStore(tmp_path, WEIGHTS)
    store.folder.mkdir()
    (store.folder / "new.jsonl").write_text(json.dumps({"key": REQUEST.key(WEIGHTS), "format": 99}) + "\n")
    with pytest.raises(UserError, match="newer confscreen"):
        store.missing([REQUEST])


def without(record, name):
    return {key: value for key, value in record.items() if key != name}


DAMAGE = {
    "not an object": lambda record: [record],
    "null": lambda record: None,
    **{f"no {name}": partial(without, name=name) for name in ("key", "format", "time", "reply")},
    **{f"mistyped {name}": lambda r, name=name: r | {name: "x"} for name in ("format", "time", "reply")},
    **{
        f"no reply.{name}": lambda r, name=name: r | {"reply": without(r["reply"], name)}
        for name in ("text", "finish", "tokens", "choice_probabilities")
    },
    **{
        f"reply.{name} is {value}": lambda r, change={name: value}: r | {"reply": r["reply"] | change}
        for name, value in [
            ("text", None),
            ("text", 5),
            ("finish", "x"),
            ("logprobs", [None] * 2),
            ("tokens", []),
        ]
    },
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_record_is_named_and_made_again(tmp_path, caplog, damage):
    store = ReplyStore(tmp_path, WEIGHTS)
    store.add(OTHER, REPLY)
    store.add(REQUEST, REPLY)
    (file,) = store.folder.glob("*.jsonl")
    whole, line = file.read_text().splitlines()
    file.write_text(f"{whole}\n{json.dumps(DAMAGE[damage](json.loads(line)))}\n")

    store = ReplyStore(tmp_path, WEIGHTS)
    assert store.missing([OTHER, REQUEST]) == store.missing([REQUEST]) == [REQUEST]
    store.add(REQUEST, REPLY)
    assert reopened(tmp_path, OTHER, REQUEST) == [REPLY, REPLY]
    (message,) = caplog.messages
    assert f"{file}, line 2." in message


def test_a_record_that_another_tool_laid_out_anew_is_still_found(tmp_path):
    store = ReplyStore(tmp_path, WEIGHTS)
    store.add(REQUEST, REPLY)
    (file,) = store.folder.glob("*.jsonl")
    file.write_text(json.dumps(json.loads(file.read_text()), sort_keys=True, separators=(",", ":")) + "\n")
    assert reopened(tmp_path, REQUEST) == [REPLY]
