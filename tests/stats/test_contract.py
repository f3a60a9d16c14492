"""What holds for every statistic on any input."""

import subprocess
import sys
from dataclasses import astuple
from enum import Enum

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.samples import from_table, simulate, small_samples

from confscreen.analysis.choosing.signal_ranking import Candidate, choose_signal
from confscreen.certify.rows import Rows
from confscreen.certify.thresholds import certify
from confscreen.stats.metrics.auroc import auroc2, auroc2_difference
from confscreen.stats.metrics.stage_b import stage_b
from confscreen.stats.screen.stability import stability
from confscreen.stats.screen.stage_a import screen
from confscreen.stats.terms import Kind, Protocol


def every_result(correct, confidence, mask, kind, protocol):
    candidate = Candidate(correct.astype(float), confidence, kind)
    return (
        auroc2(correct, confidence, n_resamples=50),
        auroc2_difference(correct, confidence, mask, confidence.round(1), n_resamples=50),
        screen(correct, confidence, kind=kind, protocol=protocol, n_resamples=50),
        stage_b(correct, confidence, kind=kind, n_resamples=50),
        stage_b(correct, confidence, kind=kind, stimulus=mask, n_resamples=50),
        stability(correct, confidence, kind=kind, protocol=protocol, first_half=mask, n_splits=20),
        certify(Rows(confidence, correct * 1.0), risk=0.3),
        choose_signal({"only": candidate}, mask, protocol=protocol, n_resamples=50),
    )


def leaves(value):
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, tuple) else [value]


@pytest.mark.filterwarnings("error")
@given(small_samples(), st.sampled_from(Kind), st.sampled_from(Protocol))
@example(simulate(), Kind.PROBABILITY, Protocol.PORTABLE)
@example(simulate(8_000), Kind.PROBABILITY, Protocol.SATURATION)
@example(from_table(0, 0, 0, 0), Kind.PROBABILITY, Protocol.PORTABLE)
@example(from_table(0, 100, 0, 100), Kind.BINARY, Protocol.PORTABLE)
@example(from_table(190, 10, 1, 0), Kind.BINARY, Protocol.PORTABLE)
@example(from_table(20, 10, 20, 10, high=0.0, low=-0.0), Kind.SCORE, Protocol.PORTABLE)
def test_results_are_plain_quiet_and_free_of_row_order(sample, kind, protocol):
    correct, confidence = sample
    if kind == Kind.BINARY:
        confidence = confidence.round()
    mask, order = np.arange(len(correct)) % 2 == 0, np.random.default_rng(0).permutation(len(correct))
    results = every_result(correct, confidence, mask, kind, protocol)
    assert repr(results) == repr(every_result(correct[order], confidence[order], mask[order], kind, protocol))
    for leaf in leaves(tuple(astuple(result) for result in results)):
        assert leaf is None or isinstance(leaf, Enum) or type(leaf) in (bool, int, float, str)
        assert not (isinstance(leaf, str) and "nan" in leaf.replace(",", " ").split())


def test_heavy_libraries_stay_unloaded():
    modules = (
        "certify.thresholds",
        "stats.screen.criterion_validation",
        "analysis.choosing.signal_ranking",
        "stats.screen.stability",
        "stats.metrics.stage_b",
    )
    code = f"import sys, {', '.join(f'confscreen.{name}' for name in modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"scipy.stats", "scipy.optimize", "pandas", "statsmodels"} & set(loaded.split())
