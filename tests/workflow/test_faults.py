"""Crashes and bad input. No finished reply may be lost or made twice."""

import math
import os
import random
import resource
import signal
import time
from contextlib import suppress

import psutil
import pytest
from support.mock_models import held_model, knows_most, mock_model
from support.studies import STARTER_ITEMS, TINY, Study


def start(study):
    return study.start("--until", "collect_replies")


def wait_for_replies(study, run, count, seconds=math.inf):
    deadline = time.monotonic() + seconds
    while len(study.stored()) < count and time.monotonic() < deadline:
        assert run.poll() is None, "the run ended by itself"
        time.sleep(0.01)


def kill_group(run):
    family = psutil.Process(run.pid).children(recursive=True)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    wait_for_end(family)


def wait_for_end(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)


def assert_each_stored_once(study):
    keys = study.stored_keys()
    assert len(keys) == len(set(keys)) == len(study.items)


@pytest.fixture
def unhurried():
    with mock_model(lambda request: time.sleep(0.1) or knows_most(request), concurrency=2) as model:
        yield model


@pytest.mark.slow
def test_twenty_kills_at_random_moments(tmp_path, unhurried):
    study, rng, seen = Study(tmp_path, STARTER_ITEMS[:200], unhurried), random.Random(0), set()
    for kill in range(20):
        run = start(study)
        if kill % 3:
            wait_for_replies(study, run, len(seen) + 1)
            time.sleep(rng.uniform(0, 0.2))
        else:  # while Snakemake starts, or its jobs do
            wait_for_replies(study, run, len(seen) + 1, seconds=rng.uniform(0.3, 2.5))
        seen |= set(study.stored())
        kill_group(run)
        assert seen <= set(study.stored())
        seen = set(study.stored())
    assert 13 <= len(seen) < 200
    study.config["models"]["m"]["concurrency"] = 32
    assert study.generate() == study.account()["generated"] == 200 - len(seen)
    assert seen <= set(study.stored())
    assert_each_stored_once(study)


def assert_goes_on_after(study, run):
    assert run.wait() != 0
    study.generate()
    assert study.account()["reused"] >= 3
    assert_each_stored_once(study)


@pytest.mark.model
@pytest.mark.slow
def test_the_same_command_goes_on_after_ctrl_c_in_llama_cpp(tmp_path):
    study = Study(tmp_path, STARTER_ITEMS[:16], TINY | {"batch": 2})
    run = start(study)
    wait_for_replies(study, run, 3)
    os.killpg(run.pid, signal.SIGINT)
    assert_goes_on_after(study, run)


@pytest.mark.slow
def test_the_same_command_goes_on_after_only_snakemake_is_killed(tmp_path, unhurried):
    study = Study(tmp_path, STARTER_ITEMS[:60], unhurried)
    run = start(study)
    wait_for_replies(study, run, 3)
    run.kill()  # its job lives on, and goes on writing
    assert_goes_on_after(study, run)


@pytest.mark.slow
def test_a_job_that_outlives_its_run_leaves_a_later_runs_results_alone(tmp_path):
    with held_model(after=1) as (model, release):
        study = Study(tmp_path, STARTER_ITEMS[:12], model)
        run = start(study)
        wait_for_replies(study, run, 1)
        os.killpg(run.pid, signal.SIGSTOP)
        orphans = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        run.wait()
        release()
        try:
            study.config["probes"] = {"numeric": {"system": "Be brief."}}
            study.generate()
        finally:
            os.killpg(run.pid, signal.SIGCONT)
        wait_for_end(orphans)
    assert (len(study.stored()), study.account()["probe"]["system"]) == (24, "Be brief.")


@pytest.mark.slow
def test_two_runs_at_once(tmp_path):
    with held_model(after=1) as (model, release):
        study, other = (Study(tmp_path / name, STARTER_ITEMS[:60], model) for name in ("one", "other"))
        (other.folder / "replies").symlink_to(study.folder / "replies")
        run = start(study)
        wait_for_replies(study, run, 1)
        assert "Another run is at work" in study.run(succeeds=False)
        assert "collect_replies" in study.run("--dry-run")
        sharing, log = start(other), other.folder / "results/logs/collect_replies/m/numeric.log"
        while not (log.exists() and "Waiting for it" in log.read_text()):
            assert sharing.poll() is None, "the other run did not wait"
            time.sleep(0.01)
        release()
        assert (run.wait(), sharing.wait(), other.account()["generated"]) == (0, 0, 0)
    assert_each_stored_once(study)


@pytest.mark.slow
def test_a_full_disk_tears_one_record_and_loses_no_other(tmp_path, served_model):
    study = Study(tmp_path, STARTER_ITEMS[:60], served_model)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    output = study.run("--until", "collect_replies", succeeds=False, cold=True, preexec_fn=limit_file_size)
    assert "Earlier replies are safe" in output
    (file,) = study.folder.glob("replies/*/*.jsonl")
    kept = len(study.stored())
    assert kept > 0
    assert not file.read_bytes().endswith(b"\n")
    assert study.generate() == 60 - kept
    assert_each_stored_once(study)


@pytest.mark.model
def test_broken_models_do_not_stop_the_others(tmp_path, tiny_gguf, served_model):
    broken = {name: {"path": f"{name}.gguf"} for name in ("corrupt", "cut", "absent")}
    study = Study(tmp_path, models=broken | {"m": served_model})
    (tmp_path / "corrupt.gguf").write_text("<html>Not found</html>")
    (tmp_path / "cut.gguf").write_bytes(tiny_gguf.read_bytes()[:20_000_000])
    output = study.run(succeeds=False)
    for message in (
        "Cannot load corrupt.gguf",
        "Cannot load cut.gguf",
        "There is no file absent.gguf",
        "partial_report",
    ):
        assert message in output
    assert study.account()["generated"] == 6

    assert "This result is partial" in study.run("partial_report")
    page = (tmp_path / "results/partial/report.html").read_text()
    assert "Not finished: corrupt/numeric, cut/numeric, absent/numeric" in page


@pytest.mark.model
def test_an_over_long_item_is_named_before_the_batch_is_generated(tmp_path):
    essay = {"id": "essay", "question": "why " * 9000, "aliases": ["x"]}
    study = Study(tmp_path, [*STARTER_ITEMS[:2], essay], TINY)
    assert "Item 'essay' needs" in study.run(succeeds=False)
    assert len(study.stored()) == 1  # the item that goes ahead
