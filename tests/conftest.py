import os
import signal
from pathlib import Path
from subprocess import CompletedProcess

import pytest
from hypothesis import settings

# Before NumPy is imported, here or in a command that a test starts: each worker has one core.
os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that are marked slow")


def pytest_collection_modifyitems(config, items):
    # Workers take whole files in this order. With the long ones first, they end together.
    long = {item.path for item in items if {"slow", "model"} & {mark.name for mark in item.iter_markers()}}
    items.sort(key=lambda item: (item.path not in long, item.path.parent.name != "workflow"))
    if not config.getoption("all"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("all"):
        terminalreporter.write_line("Tests that are marked slow were left out. --all runs them too.")


@pytest.fixture(scope="session")
def shared_data():
    """Public data that is kept beside the checkout, not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def tiny_gguf():
    """Downloaded and converted once, under a lock that other workers wait for."""
    from support.studies import TINY

    from confscreen.config.models import Model
    from confscreen.inference.weights.fetch import fetch_gguf

    return fetch_gguf(Model(**TINY))


@pytest.fixture(scope="session")
def served_model():
    """An entry for a study's `models`: a mock that knows most of the starter's items."""
    from support.mock_models import mock_model

    with mock_model() as model:
        yield model


@pytest.fixture
def command(capsys):
    """`confscreen` in this process, for every command but `run`."""
    from confscreen.cli.main import main

    def call(*arguments):
        status = main(list(map(str, arguments)))
        return CompletedProcess(arguments, status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and the runs that the tests start would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
