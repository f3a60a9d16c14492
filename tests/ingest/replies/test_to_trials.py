import csv
import io

import pytest

from confscreen.config.probes import Probe, shipped_probe
from confscreen.core.cells import Cell
from confscreen.core.items import Item
from confscreen.core.json_and_csv import csv_text
from confscreen.core.model_roles import Role
from confscreen.core.replies import Content, ItemReplies, Reply
from confscreen.errors import UserError
from confscreen.ingest.replies.audit_table import COLUMNS, audit_rows
from confscreen.ingest.replies.overrides import load_overrides
from confscreen.ingest.replies.to_trials import Asked, read_cell
from confscreen.reading.reply_labels import ReplyLabels

ITEM = Item("-1", "What is the capital of Peru?", ("Lima",))


def stored(text, finish="stop", **fields):
    return Reply(text, finish, prompt_tokens=10, reply_tokens=2, **fields)


def trials(probe, replies, item=ITEM, role=Role.INSTRUCT, overrides=()):
    probe = shipped_probe(probe) if isinstance(probe, str) else probe
    contents = [content for content in Content if content is not Content.SAMPLES or probe.samples]
    if probe.scale == "none":
        contents.remove(Content.STATEMENT)
    cell = Cell("m", "numeric", (), role=role)
    return read_cell(cell, Asked(probe, contents, "words"), [item], [replies], overrides)


def trial(probe, first, rating=None, samples=(), item=ITEM, role=Role.INSTRUCT):
    return trials(probe, ItemReplies(item.id, first, rating, tuple(samples)), item, role).table.to_pylist()[0]


def test_a_studys_own_labels_are_read():
    asked = Asked(Probe(), [Content.STATEMENT], "auto", ReplyLabels(("Ateb",), ("Hyder",)))
    replies = ItemReplies(ITEM.id, stored("Hyder: 0.8\nAteb: Lima"))
    (read,) = read_cell(Cell("m", "numeric", ()), asked, [ITEM], [replies]).table.to_pylist()
    assert (read["answer"], read["confidence"]) == ("Lima", 0.8)


def test_the_answers_log_probability_leaves_out_trace_and_confidence():
    tokens = ["Hmm", "</think>", "Li", "ma", "\n", "Confidence:", " 90%"]
    read = trial("numeric", stored("".join(tokens), tokens=tokens, logprobs=[-9, -9, -1, -2, 0, 0, -2]))
    assert (read["answer_logprob"], read["mean_logprob"], read["trace_tokens"]) == (-1.5, -1, 2)
    assert (read["correct"], read["matched_alias"], read["confidence"]) == (True, "Lima", 0.9)


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (stored("95%"), "no_answer"),
        (stored("Confidence: 95%. The capital of Peru is", "length"), "truncated"),
    ],
)
def test_a_reply_without_a_whole_answer_is_not_graded_wrong(reply, status):
    read = trial("numeric", reply)
    assert (read["correct"], read["status"]) == (None, status)


def test_a_constrained_rating_gives_its_weighted_mean_too():
    read = trial(
        "two_turn_numeric",
        stored("Lima"),
        stored("1", choice_probabilities={"1": 0.5, "90": 0.25, "100": 0.25}),
    )
    assert (read["confidence"], read["weighted_confidence"], read["followup_tokens"]) == (
        0.01,
        pytest.approx(0.48),
        12,
    )


@pytest.mark.parametrize(
    ("text", "confidence", "status"), [("I would say NO BET.", 0, "success"), ("Lima", None, "no_confidence")]
)
def test_a_free_rating_is_parsed(text, confidence, status):
    read = trial("bet", stored("Lima"), stored(text))
    assert (read["confidence"], read["status"], read["weighted_confidence"]) == (confidence, status, None)


def test_agreement_is_with_the_greedy_answer_and_never_looks_at_the_right_one():
    assert (
        trial("agreement", stored("Cusco"), samples=map(stored, ["Cusco.", "It is Cusco", "Lima", ""]))[
            "agreement"
        ]
        == 0.5
    )
    choice = Item("q", "Capital of Peru?", ("Lima",), ("Cusco", "Lima", "Quito"))
    assert (
        trial("agreement", stored("A"), samples=map(stored, ["Cusco", "A) Cusco", "B", "C"]), item=choice)[
            "agreement"
        ]
        == 0.5
    )


def corrected(tmp_path, reply, was="Hard to say", **corrections):
    """Fill in the audit's row for the reply `was`, and read `reply` with it."""

    def read(text, overrides):
        return trials("numeric", ItemReplies(ITEM.id, stored(text)), overrides=overrides)

    (row,) = csv.DictReader(io.StringIO(csv_text(audit_rows(read(was, [])), COLUMNS)))
    with (tmp_path / "overrides.csv").open("w", newline="") as file:
        csv.writer(file).writerows([row, (row | corrections).values()])
    overrides = load_overrides(tmp_path / "overrides.csv", [("m", "numeric")]).get(("m", "numeric"), [])
    return read(reply, overrides).table.to_pylist()[0]


def test_an_audit_row_with_its_blanks_filled_in_is_an_override(tmp_path):
    read = corrected(tmp_path, "Hard to say", answer="Lima", confidence="40")
    assert (read["correct"], read["confidence"], read["status"], read["overridden"]) == (
        True,
        0.4,
        "success",
        True,
    )
    assert not corrected(tmp_path, "Hard to say")["overridden"]
    assert corrected(tmp_path, "Hard to say", answer="missing")["status"] == "no_answer"


@pytest.mark.parametrize(
    ("reply", "corrections", "message"),
    [
        ("Another reply", {"correct": "yes"}, "row 2 was made for another reply"),
        ("Hard to say", {"correct": "yes", "item_id": "7"}, "row 2: the study has no item '7'"),
        ("Hard to say", {"correct": "yes", "model": "n"}, "row 2: the study has no cell n/numeric"),
        ("Hard to say", {"correct": "perhaps"}, "row 2: correct is 'perhaps'. Write yes, no or missing"),
        ("Hard to say", {"confidence": "140"}, "row 2: confidence"),
    ],
)
def test_an_override_that_cannot_apply_is_refused(tmp_path, reply, corrections, message):
    with pytest.raises(UserError, match=message):
        corrected(tmp_path, reply, **corrections)


@pytest.mark.parametrize("probe", ["numeric", "short_answer"])
def test_a_trace_that_the_template_opened_and_the_limit_cut_is_no_answer(probe):
    tokens = ["I think it's Cusco.", " I'm about 70% confident.", " But wait,"]
    read = trial(
        probe, stored("".join(tokens), "length", tokens=tokens, logprobs=[-1] * 3), role=Role.REASONING
    )
    assert (read["status"], read["correct"], read["confidence"], read["trace_tokens"]) == (
        "truncated",
        None,
        None,
        3,
    )


@pytest.mark.parametrize(
    ("text", "confidence"),
    [("4", 0.75), ("Confidence: 4.", 0.75), ("4/5", None), ("4.5", None), ("Not 5", None)],
)
def test_a_probes_own_ratings_keep_their_own_values(text, confidence):
    probe = Probe(rating={"user": "From 1 to 5?", "choices": {str(n): (n - 1) / 4 for n in range(1, 6)}})
    assert trial(probe, stored("Lima"), stored(text))["confidence"] == confidence


def test_a_leading_point_belongs_to_the_rating():
    assert trial("two_turn_numeric", stored("Lima"), stored(".9"))["confidence"] == 0.9
