import time

import pytest

from confscreen.inference.collection.progress import NOTES_FOLDER, Progress, ProgressNote, read_notes


@pytest.fixture
def clock(monkeypatch):
    now = [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    return now


@pytest.mark.parametrize(
    ("share", "left"),
    [(None, "Time left not yet known"), (0.25, "About 3 min left"), (1, "Under 1 min left")],
)
def test_the_time_left_comes_from_the_work_done_and_not_from_the_replies(clock, capsys, share, left):
    with Progress("model/numeric", 200) as progress:
        progress.note_reply()
        progress.note_reply()
        clock[0] = 60
        progress.note_work(share)
        assert capsys.readouterr().err == f"{left} | 2/200 replies | model/numeric\n"


def test_the_line_moves_while_no_reply_ends(clock, capsys):
    with Progress("model/numeric", 200) as progress:
        clock[0] = 60
        progress.note_work(0.5)
        assert "About 1 min left | 0/200 replies" in capsys.readouterr().err


def test_a_watched_job_leaves_notes_and_prints_only_warnings(clock, capsys, caplog, monkeypatch, tmp_path):
    monkeypatch.setenv(NOTES_FOLDER, str(tmp_path / "step"))
    with Progress("m/c", 4) as progress:
        clock[0] = 60
        progress.note_reply()
        assert read_notes(tmp_path / "step") == [ProgressNote(4, 1, None, 60)]
        progress.warn("cut")
    assert read_notes(tmp_path / "step") == [ProgressNote(1, 1, None, 60)]
    assert (capsys.readouterr().err, caplog.messages) == ("", ["m/c: cut"])
