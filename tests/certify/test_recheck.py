import numpy as np
import pytest
from scipy.stats import binomtest

from confscreen.certify.recheck import Standing, recheck
from confscreen.certify.rows import Rows


def standing(wrong, n, copies=1, blank=0):
    item = np.repeat(np.arange(n), copies)
    correct = np.where(item >= n - blank, np.nan, item >= wrong)
    return recheck(Rows(np.ones(len(item)), correct, item=item), 1, risk=0.1, delta=0.05).standing


@pytest.mark.parametrize("n", [10, 60, 250])
def test_a_promise_is_broken_by_the_exact_test(n):
    for wrong in range(n // 4 + 3):
        expected = binomtest(wrong, n, 0.1, alternative="greater").pvalue <= 0.05
        assert (standing(wrong, n) is Standing.BROKEN) == expected
        assert standing(wrong, n, copies=4) is standing(wrong, n)


@pytest.mark.parametrize(
    ("wrong", "n", "blank", "expected"),
    [
        (0, 0, 0, "too few"),
        (0, 15, 0, "too few"),
        (80, 1_000, 0, "holds"),
        (105, 1_000, 0, "too few"),
        (170, 1_000, 0, "broken"),
        (0, 1_000, 400, "too few"),
        (170, 1_000, 400, "broken"),
    ],
)
def test_standings(wrong, n, blank, expected):
    assert standing(wrong, n, blank=blank) == expected
