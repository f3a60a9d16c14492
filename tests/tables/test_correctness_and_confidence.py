from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from confscreen.errors import UserError
from confscreen.stats.terms import Kind
from confscreen.tables.correctness_and_confidence import read_confidence, read_correctness

nan = np.nan


@pytest.mark.parametrize(
    "values",
    [
        [True, False, None],
        ["TRUE", " false ", ""],
        ["Yes", "no", "N/A"],
        ["1", "0,0", "-"],
        ["correct", "Incorrect", nan],
        ["WAHR", "FALSCH", "#N/A"],
        (1, 0, None),
        np.array([1, 0, nan]),
        np.ma.array([1, 0, 1], mask=[0, 0, 1]),
        pd.Series([True, False, None], dtype="boolean", index=[7, 3, 5]),
        pd.Series([1, 0, None], dtype="Int64"),
        pd.Series(["yes", "no", None], dtype="category"),
        pd.Series(["True", "False", None], dtype="string"),
        pa.array([True, False, None]),
    ],
)
def test_correctness_in_any_spelling(values):
    assert_array_equal(read_correctness(values), [1, 0, nan])


@pytest.mark.parametrize("bad", [0.5, 2, -1, "maybe", "1%", np.inf, [1]])
def test_correctness_that_is_neither_is_refused_by_position(bad):
    with pytest.raises(UserError, match="correct at position 1"):
        read_correctness([1, bad])


@pytest.mark.parametrize("values", ["101", 1, {"a": 1}, np.ones((2, 2))])
def test_what_is_no_column_is_refused(values):
    with pytest.raises(UserError, match="Give"):
        read_correctness(values)


@pytest.mark.parametrize(
    "values",
    [
        [0.95, 0.577, None],
        ["95", "57.7", ""],
        ["95 %", "57,7%", "n/a"],
        ["0,95", ",577", "NaN"],
        ["95%", 57.7, None],
        ["９５％", "57.7 percent", None],
        np.array([0.95, 0.577, nan], dtype=np.float32),
        pd.Series([95, 57.7, None], dtype="Float64"),
        pd.Series([0.95, 0.577, None], dtype="Float32"),
        [Decimal("0.95"), np.float32(0.577), pd.NA],
    ],
)
def test_every_spelling_gives_the_same_float(values):
    confidence = read_confidence(values)
    assert_array_equal(confidence.values, [0.95, 0.577, nan])
    assert confidence.kind is Kind.PROBABILITY


@given(st.decimals(0, 100, places=6))
def test_percents_move_the_decimal_point_exactly(percent):
    confidence = read_confidence([str(percent)], "percent")
    assert confidence.values[0] == float(percent / 100) == confidence.units.to_unit(float(percent))
    assert confidence.units.from_unit(confidence.values[0]) == float(percent)


# With more decimals, two percents can be one value on 0–1.
@given(st.lists(st.floats(0, 100).map(lambda percent: round(percent, 12)), min_size=1))
def test_a_threshold_selects_the_same_trials_in_both_units(percents):
    confidence = read_confidence(percents, "percent")
    for value in confidence.values:
        assert_array_equal(
            np.array(percents) >= confidence.units.as_stated(np.array([value])), confidence.values >= value
        )


@pytest.mark.parametrize(
    ("values", "scale", "expected", "kind"),
    [
        (["KEEP", "withdraw", None], None, [1, 0, nan], Kind.BINARY),
        (["BET", "NO_BET", "no bet"], None, [1, 0, 0], Kind.BINARY),
        ([True, False], None, [1, 0], Kind.BINARY),
        ([1.0, 0.0], None, [1, 0], Kind.BINARY),
        (["Almost certain", "no_chance"], None, [0.95, 0.05], Kind.PROBABILITY),
        ([0, 1, 1, 85, 90], None, [0, 0.01, 0.01, 0.85, 0.9], Kind.PROBABILITY),
        (["5%", "0.5%"], None, [0.05, 0.005], Kind.PROBABILITY),
        ([1.0000001, 0.5], None, [1, 0.5], Kind.PROBABILITY),
        ([-2.5, 0, -0.1], None, [-2.5, 0, -0.1], Kind.SCORE),
        ([-2.5, 40], None, [-2.5, 40], Kind.SCORE),
        ([1, 3, 5], "1-5", [0, 0.5, 1], Kind.RATING),
        ([-2, 0, 2], "-2 to 2", [0, 0.5, 1], Kind.RATING),
        ([1, 3, 5], "0-100", [0.01, 0.03, 0.05], Kind.PROBABILITY),
        ([0.85, 85, "1%", "Likely"], "mixed", [0.85, 0.85, 0.01, 0.65], Kind.PROBABILITY),
        (["Low", "HIGH", "medium"], "low,medium,high", [0, 1, 0.5], Kind.RATING),
        (["sure", "unsure"], "unsure,sure", [1, 0], Kind.BINARY),
    ],
)
def test_scales(values, scale, expected, kind):
    confidence = read_confidence(values, scale)
    assert_array_equal(confidence.values, expected)
    assert confidence.kind is kind


@pytest.mark.parametrize(
    ("values", "scale", "message"),
    [
        ([1, 2, 5, 4], None, 'position 2.*scale="1-5"'),
        ([0, 7, 10], None, 'scale="0-10"'),
        ([1, 2, 3, 4, 5] * 5 + [99], None, 'scale="1-5"'),
        ([90, 85, 0.85, 5], None, 'position 2.*scale="mixed"'),
        ([0.9, 0.8, 85], None, 'position 2.*scale="mixed"'),
        (["85%", 0.85, "70%"], None, 'position 1.*scale="mixed"'),
        ([90, 150], None, "position 1"),
        ([90, "sure"], None, "position 1 is 'sure'"),
        ([90, 80, "KEEP"], None, "position 2"),
        ([0.9, np.inf], None, "not finite"),
        ([1, 6], "1-5", "position 1"),
        ([0.5, 85], "probability", "position 1"),
        ([1, 0.5], "binary", "position 1"),
        (["KEEP"], "percent", "position 0"),
        (["150%"], "mixed", "position 0"),
        ([1], "5-1", "names no scale"),
    ],
)
def test_doubt_names_the_position_and_the_remedy(values, scale, message):
    with pytest.raises(UserError, match=message):
        read_confidence(values, scale)


def test_finely_graded_percents_may_run_below_one():
    percents = np.random.default_rng(0).uniform(0, 100, 5000)
    np.testing.assert_allclose(read_confidence(percents).values, percents / 100, atol=1e-14)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_lenient_reading_takes_any_finite_numbers_and_keeps_their_order(numbers):
    confidence = read_confidence(numbers, lenient=True)
    assert_array_equal(confidence.stated, numbers)
    ordered = confidence.values[np.argsort(numbers)]
    assert (ordered[1:] >= ordered[:-1]).all()


def test_lenient_reading_takes_a_rating_for_a_score():
    assert read_confidence([1, 3, 5], lenient=True).kind is Kind.SCORE


@pytest.mark.parametrize(
    ("scale", "cut", "expected"),
    [("percent", 57.7, 0.577), ("1-5", 4, 0.75), ("-2-2", 1, 0.75), ("a,b,c", 2, 0.5), ("score", -3, -3)],
)
def test_a_cut_is_mapped_both_ways(scale, cut, expected):
    units = read_confidence([], scale).units
    assert (units.to_unit(cut), units.from_unit(expected)) == (expected, cut)


def test_a_lone_negative_number_may_stand_for_a_missing_one():
    with pytest.raises(UserError, match=r"position 1.*None"):
        read_confidence([90, -1, 40, 75, -1], lenient=True)
    assert read_confidence([-1, 0, 1]).kind is Kind.SCORE
