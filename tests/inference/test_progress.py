import os
import subprocess
import sys

import pytest

from confscreen.inference.progress import Progress


@pytest.mark.parametrize(("share", "left"), [(None, "?"), (0.25, "03:00"), (1, "00:00")])
def test_the_time_left_comes_from_the_work_done_and_not_from_the_replies(share, left):
    with Progress("model/numeric", 200) as progress:
        progress.start_t -= 60
        progress.update(2)
        progress.note_work(share)
        assert str(progress).endswith(f"2/200 replies [01:00, {left} left]")


def test_the_bar_moves_while_no_reply_ends(capsys):
    with Progress("model/numeric", 200) as progress:
        progress.start_t -= 60
        progress.last_print_t -= 60
        progress.note_work(0.5)
        assert "0/200 replies [01:00, 01:00 left]" in capsys.readouterr().err


def test_a_warning_is_given_where_bars_are_turned_off():
    code = "from confscreen.inference.progress import Progress; Progress('m/c', 4).warn('cut')"
    environment = os.environ | {"TQDM_DISABLE": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "m/c: cut\n")
