"""Whether more items would change a verdict."""

import numpy as np
import pytest
from scipy.stats import betabinom

from confscreen.stats.counts import Counts
from confscreen.stats.screen.settling import UNSEEN, foresee
from confscreen.stats.terms import Kind, Protocol, Verdict


@pytest.mark.parametrize("low", [3, 5, 7, 9])
def test_the_chance_of_a_degenerate_signal_is_that_of_a_beta_binomial(low):
    """The low answers are all wrong, so only the rule of over 95% on one side can give `stop`."""
    counts = Counts(np.array([0.2, 0.8, 0.9]), np.array([0, 20, 90]), np.array([low, 20 - low, 1]))
    foreseen = foresee(counts, 0, 4, Kind.PROBABILITY, Protocol.SATURATION, None, 0)
    expected = betabinom.cdf(26 - low, 393, low + 2 * UNSEEN, 131 - low + 2 * UNSEEN)
    assert foreseen.chances[Verdict.STOP] == pytest.approx(expected, abs=0.07)


def test_an_early_interpret_needs_a_smaller_p_however_sure_it_looks():
    counts = Counts(np.array([0.0, 1.0]), np.array([40, 60]), np.array([60, 40]))
    foreseen = foresee(counts, 0, 1.1, Kind.BINARY, Protocol.PORTABLE, None, 0)
    assert foreseen.chances[Verdict.INTERPRET] > 0.95 and 0.0025 < foreseen.now.p < 0.005
    assert foreseen.is_settled(1) and not foreseen.is_settled(2)


@pytest.mark.parametrize(("unread", "settled"), [(80, True), (0, False)])
def test_replies_that_cannot_be_read_settle_a_caution_and_no_replies_do_not(unread, settled):
    nothing = Counts.of(np.array([], dtype=bool), np.array([]))
    assert foresee(nothing, unread, 4, Kind.SCORE, Protocol.PORTABLE, None, 0).is_settled(2) == settled
