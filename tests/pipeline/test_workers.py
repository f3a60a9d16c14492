"""The processes that run the small jobs."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest
from support.studies import STARTER_ITEMS, Study

from confscreen.config.bundled_files import ROOT
from confscreen.pipeline.workers import end_workers, run_in_worker

# Every process that runs a script notes its id.
SPY = """
import os, sys
def note(event, details):
    if event == "compile" and "scripts" in str(details[1]):
        with open(os.environ["SPY"], "a") as file:
            print(os.getpid(), os.path.basename(details[1]).split(".")[-2], file=file)
sys.addaudithook(note)
"""


@pytest.fixture
def run(tmp_path):
    """Runs a job, and gives the id of its process."""

    def call(code="", name="job"):
        script, output = tmp_path / f"{name}.py", tmp_path / name
        script.write_text(f"import os\nsnakemake.output.write_text(str(os.getpid()))\n{code}")
        run_in_worker(str(script), SimpleNamespace(output=output))
        return int(output.read_text())

    yield call
    end_workers()


def test_jobs_share_a_process_but_no_variables(run, monkeypatch):
    monkeypatch.setenv("NOTES", "of the run")
    first = run("mine = 1; os.environ['NOTES'] = 'of the job'")
    second = run("assert 'mine' not in globals() and os.environ['NOTES'] == 'of the run'")
    assert first == second != os.getpid()


def test_a_job_leaves_no_folder_on_the_path_and_nothing_in_the_environment(run, tmp_path):
    (tmp_path / "plistlib.py").write_text("raise SystemExit('a script in the study folder ran')")
    first = run(f"import sys; sys.path.insert(0, {str(tmp_path)!r}); os.environ['LEFT'] = 'behind'")
    assert run("import plistlib; assert 'LEFT' not in os.environ") == first


def test_jobs_at_once_get_a_process_each(run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")  # each end waits for the other
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(run, [f"open('{pipe}', '{mode}').close()" for mode in "rw"], "rw"))) == 2


@pytest.mark.parametrize(
    ("code", "status"), [("raise SystemExit(3)", 3), ("os.kill(os.getpid(), 9)", -9), ("os._exit(0)", 0)]
)
def test_a_job_that_does_not_finish_fails_once_and_harms_no_other(run, tmp_path, code, status):
    first = run()
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run(code)
    assert (failure.value.returncode, int((tmp_path / "job").read_text())) == (status, first)
    assert run() != first


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, None], ids=["killed", "Ctrl-C", "unused"])
@pytest.mark.slow
def test_a_worker_that_ended_while_idle_is_replaced(run, number, capfd):
    first = run()
    if number:
        os.kill(first, number)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    assert (run() != first, psutil.pid_exists(first), capfd.readouterr().err) == (True, False, "")


@pytest.mark.slow
def test_plain_snakemake_uses_workers_and_gets_what_ordinary_scripts_give(tmp_path, served_model):
    def processes(study, *options):
        (study.folder / "sitecustomize.py").write_text(SPY)
        spy = study.folder / "processes"
        env = os.environ | {"SPY": str(spy), "PYTHONPATH": f"{study.folder}{os.pathsep}{ROOT / 'src'}"}
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "1", *options]
        done = subprocess.run(command, cwd=study.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return {name: process for process, name in map(str.split, spy.read_text().splitlines())}

    quick = Study(tmp_path / "quick", STARTER_ITEMS[:120], served_model)
    jobs = processes(quick)
    assert jobs["parse_replies"] == jobs["write_report"] != jobs["collect_replies"]

    ordinary = quick.copy(tmp_path / "ordinary")
    jobs = processes(ordinary, "--sdm", "env-modules", "--forcerun", "compute_stage_b")
    assert jobs["compute_stage_b"] != jobs["write_report"]
    assert ordinary.table("summary.csv") == quick.table("summary.csv")
