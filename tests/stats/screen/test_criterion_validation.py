from math import isnan, nan

import pytest
from scipy.stats import ttest_ind

from confscreen.stats.screen.criterion_validation import Screened, criterion
from confscreen.stats.terms import Tier


def test_cohens_d_follows_from_students_t():
    valid, invalid = [0.65, 0.7, 0.62, 0.75], [0.5, 0.55, 0.41]
    cells = [Screened(Tier.VALID, x, 0.2) for x in valid] + [Screened(Tier.INVALID, x, nan) for x in invalid]
    result = criterion(cells)
    assert result.d_auroc2.value == pytest.approx(
        ttest_ind(valid, invalid).statistic * (1 / 4 + 1 / 3) ** 0.5
    )
    assert [(row.tier, row.n_cells, row.r.n) for row in result.tiers] == [("Valid", 4, 4), ("Invalid", 3, 0)]
    assert isnan(result.d_r.value)


def test_no_cells():
    assert criterion([]).tiers == ()
