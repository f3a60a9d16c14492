"""What `confscreen run` prints, on a study whose model is a mock server."""

import os
import pty
import re
import signal
import subprocess
import threading
from contextlib import suppress

import pytest
from support.servers import completion, serving
from support.studies import COMMAND, Study, run_folder

ITEMS = [{"id": f"q{n}", "question": f"Name thing {n}.", "aliases": ["Paris"]} for n in range(240)]


def answer(request):
    """Right on four items of five, and surer of those."""
    number = int(request.body["messages"][-1]["content"].split()[-1].rstrip("."))
    if request.body["model"] == "absent":
        return 404, {"error": {"message": "The model absent does not exist"}}
    if request.body["model"] == "cut":
        return 200, completion("Well", finish="length")
    text = f"Paris\nConfidence: {90 + number % 7}%" if number % 5 else f"Rome\nConfidence: {40 + number % 7}%"
    return 200, completion(text)


@pytest.fixture(scope="module")
def url():
    with serving(answer) as url:
        yield url


def study_of(folder, url, names, items=ITEMS):
    models = {name: {"url": url, "model": name} for name in names}
    return Study(folder, items, models=models)


def lines_of(study, *options, **process):
    status, output = run_folder(study.folder, "--cores", "1", *options, **process)
    return status, output.splitlines()


@pytest.mark.slow
def test_a_two_cell_study_prints_its_work_a_warning_the_decision_and_the_paths(tmp_path, url):
    study = study_of(tmp_path, url, ["good", "cut"])
    status, lines = lines_of(study, cold=True)
    assert (status, len(lines) <= 40) == (0, True), lines
    assert "Asking good/numeric." in lines
    assert sum("replies were cut at" in line for line in lines) == 1
    assert not [line for line in lines if "jobid" in line]
    ending = lines[lines.index("Done.") + 1 :]
    assert ending[1].startswith("Use good"), ending
    assert ending[-3:-1] == [
        f"Brief:  {tmp_path}/results/brief.html",
        f"Report: {tmp_path}/results/report.html",
    ]
    assert "jobid" in next(tmp_path.glob(".snakemake/log/*")).read_text()
    assert lines_of(study) == (0, [lines[0], "Nothing to be done: all is up to date.", *ending])


def test_a_failures_cause_is_the_last_line(tmp_path, url):
    status, lines = lines_of(
        study_of(tmp_path, url, ["absent", "good"], ITEMS[:4]), "--until", "collect_replies"
    )
    assert (status, len(lines) <= 15) == (1, True), lines
    assert "The model absent does not exist" in lines[-1]
    assert "Not finished: absent/numeric" in lines[-2]


@pytest.mark.parametrize(
    ("options", "status", "shown"),
    [
        (["-n"], 0, "rule collect_replies:"),
        (["--list-rules"], 0, "write_report"),
        (["--unlock"], 0, "Unlocked"),
        (["--show-jobs", "--until", "prepare_items"], 0, "localrule prepare_items:"),
        (["no_such_target"], 1, "no_such_target"),
    ],
)
def test_an_option_prints_what_it_is_for(tmp_path, url, options, status, shown):
    ended, lines = lines_of(study_of(tmp_path, url, ["good"], ITEMS[:4]), *options)
    assert (ended, shown in "\n".join(lines)) == (status, True), lines


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_terminal_has_one_progress_line_and_a_signal_stops_the_run(tmp_path, number, request):
    released = threading.Event()

    def slowly(request):
        released.wait(0.3)
        return answer(request)

    ours, theirs = pty.openpty()
    with serving(slowly) as url:
        study = study_of(tmp_path, url, ["good"])
        study.config["batch"] = 2
        study.save()
        command = [*COMMAND, "run", tmp_path, "--cores", "1"]
        run = subprocess.Popen(command, stdout=theirs, stderr=theirs, start_new_session=True)
        os.close(theirs)
        request.addfinalizer(run.kill)
        shown = b""
        while not re.search(
            rb"min left \| [1-9]\d*/240 replies \| \d+/\d+ steps \| Asking good/numeric", shown
        ):
            shown += os.read(ours, 1000)
        assert shown.count(b"\n") == 1  # Snakemake names its profile
        # Ctrl-C reaches the jobs too; `kill` reaches the run alone.
        (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)
        released.set()
        with suppress(OSError):  # the terminal closes with the run
            while text := os.read(ours, 1000):
                shown += text
        os.close(ours)
        assert run.wait() == 1
    assert shown.endswith(b"the same command goes on from them.\r\n"), shown
    assert b"Error" not in shown
    assert study.stored()
