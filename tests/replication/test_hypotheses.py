import csv
from dataclasses import replace

import pytest

from confscreen.config.settings import Hypotheses
from confscreen.core.model_roles import Role
from confscreen.replication.hypotheses import CellFigures, decide_hypotheses
from confscreen.stats.terms import Tier

SATURATED = CellFigures("m", "numeric", Role.INSTRUCT, 100, 100, 0.9, Tier.INVALID, 0.05)


def decide(cells, **rules):
    return {row["hypothesis"]: row for row in decide_hypotheses(cells, Hypotheses(**rules))}


def models(count, **changes):
    return [replace(SATURATED, model=f"m{n}", **changes) for n in range(count)]


def test_the_published_figures_give_the_published_decisions(shared_data):
    with (shared_data / "saturation/published.csv").open() as file:
        cells = [
            CellFigures(
                r["model"],
                r["condition"],
                Role.INSTRUCT,
                int(r["n_total"]),
                int(r["n_success"]),
                float(r["ceiling_rate"]),
                Tier(r["tier"]),
                float(r["r2_cv"]),
            )
            for r in csv.DictReader(file)
        ]
    rows = decide(cells, numeric="NUM", categorical="CAT")
    assert {name: (row["result"], row["decision"]) for name, row in rows.items()} == {
        "H1": ("91.7%", "confirmed"),
        "A8": ("92.7%", "confirmed"),
        "H2": ("7 of 7 Invalid", "confirmed"),
        "H4": ("0 of 5 rescued", "not confirmed"),
        "H5": ("NUM: mean -0.60, median 0.06; CAT: mean 0.06, median 0.00", "confirmed"),
    }
    assert rows["H5"]["left_out"] == "M3/CAT; M8/CAT"
    assert rows["H5"]["mean_categorical"] == pytest.approx(0.056, abs=0.001)
    assert decide(cells, numeric="NUM", categorical="CAT", max_parse_failure=1)["H5"][
        "mean_categorical"
    ] == pytest.approx(0.03, abs=0.005)


@pytest.mark.parametrize(("parsed", "cells"), [(70, 1), (69, 0)])
def test_only_failure_over_thirty_percent_excludes(parsed, cells):
    assert decide(models(1, n_parsed=parsed))["H1"]["n_cells"] == cells


def test_base_models_and_small_studies_test_nothing():
    assert {row["decision"] for row in decide(models(8, role=Role.BASE)).values()} == {"not testable"}
    assert decide(models(3))["H2"]["decision"] == "not testable"
    assert decide(models(3), h2_invalid=3)["H2"]["decision"] == "confirmed"
    assert decide(models(4, tier=Tier.VALID))["H2"]["decision"] == "not confirmed"


@pytest.mark.parametrize(
    ("tier", "decision"), [(Tier.INDETERMINATE, "confirmed"), (Tier.INSUFFICIENT, "not confirmed")]
)
def test_insufficient_is_no_rescue(tier, decision):
    assert decide(models(2) + models(2, condition="categorical", tier=tier))["H4"]["decision"] == decision
