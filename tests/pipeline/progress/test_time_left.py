"""The time left for a whole run."""

import pytest

from confscreen.core import status_line
from confscreen.inference.collection.progress import ProgressNote
from confscreen.pipeline.progress.run_status import status_text
from confscreen.pipeline.progress.time_left import Outlook, Step, outlook


def asking(model, condition="a", **state):
    return Step("collect_replies", {"model": model, "condition": condition}, **state)


def test_cells_and_models_that_have_not_begun_count():
    steps = [
        asking("small", started=0, notes=[ProgressNote(100, 20, 0.25, 50)]),  # 2 s a reply
        asking("small", "b"),
        asking("large"),
        asking("other", started=0, ended=1, notes=[ProgressNote(20, 20, 1, 220)]),
        Step("prepare_items", {}, started=0, ended=4),
        Step("write_report", {}),
    ]
    # The cells that have begun average 60 replies, at 270 s for 45.
    assert outlook(steps, cores=2) == Outlook(40, 280, pytest.approx(175 * 2 + 60 * 6 + 4 / 2))


def test_nothing_is_foretold_before_a_pace_is_known():
    steps = [asking("m", started=0, notes=[ProgressNote(100, 2, None, 50)])]
    assert outlook(steps, cores=1) == Outlook(2, 100, None)


def test_the_first_few_replies_set_no_pace():
    few = ProgressNote(4, 4, 1, 30)
    assert outlook([asking("m", started=0, notes=[few, ProgressNote(96)])], 1) == Outlook(4, 100, None)
    steps = [asking("m", started=0, notes=[few, ProgressNote(96, 40, 0.5, 48)])]
    assert outlook(steps, cores=1) == Outlook(44, 100, 48)


def test_a_model_that_failed_has_no_work_left():
    steps = [asking("m", started=0, ended=1, notes=[ProgressNote(100, 2, 0.02, 1)])]
    assert outlook(steps, cores=1) == Outlook(2, 2, 0)


def test_a_run_of_a_week_writes_few_lines_to_a_file(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(status_line.time, "monotonic", lambda: now)
    line = status_line.StatusLine()
    for now in range(0, 7 * 86_400, 60):
        line.show(status_text("Asking m/a", 1, 9, Outlook(5, 1200, 7 * 86_400 - now)))
    lines = capsys.readouterr().err.splitlines()
    assert (len(lines), lines[0]) == (
        14,
        "About 167 h 59 min left | 5/1,200 replies | 1/9 steps | Asking m/a",
    )
