"""`check` notices a shift with no labels, and says what labels add to that."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from confscreen import Policy
from confscreen.cli.main import main
from confscreen.policy.traffic.watching import Watch


def rows(n, seed, shift=0.0, harm=0.0):
    """Its signal has few values, and lower is surer."""
    rng = np.random.default_rng(seed)
    known = rng.normal(shift, size=n)
    return pd.DataFrame(
        {
            "question": [f"Which of {seed} is {k}?" for k in range(n)],
            "entropy": np.clip(3 - known, 0, None).round() / 3,
            "correct": rng.random(n) < expit(2 + 3 * known) - harm,
        }
    )


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    rows(1_000, 0).to_csv(folder / "m.csv", index=False)
    assert main(["screen", str(folder / "m.csv"), "--out", str(folder), "--resamples=100"]) == 0
    return folder / "policies/m.json"


@pytest.fixture
def check(path, command, tmp_path):
    def check(frame, *options):
        frame.to_csv(tmp_path / "new.csv", index=False)
        return command("check", path, tmp_path / "new.csv", *options)

    return check


def test_the_policy_keeps_the_spread_of_the_rows_that_certified_it(path):
    spread, sureness = Policy.load(path).saved.spread, -rows(1_000, 0).entropy.to_numpy()
    assert spread.n == 1_000
    assert spread.below == pytest.approx([np.mean(sureness < cut) for cut in spread.cuts])


@pytest.mark.parametrize(
    ("shift", "harm", "labelled", "status", "standing", "by_labels"),
    [
        (0, 0, False, 3, "too few", None),
        (-1, 0, False, 4, "shifted", None),
        (0, 0, True, 0, "holds", "holds"),
        (1, 0, True, 4, "shifted", "holds"),
        (0, 0.3, True, 1, "broken", "broken"),
        (-1, 0.3, True, 1, "broken", "broken"),
    ],
)
def test_the_status_and_the_words(check, shift, harm, labelled, status, standing, by_labels):
    new = rows(600, 1, shift, harm).drop(columns=[] if labelled else "correct")
    fields, done = json.loads(check(new, "--format=json").stdout), check(new)
    assert (done.returncode, fields["standing"], fields["by_labels"]) == (status, standing, by_labels)
    assert ("unlike the rows" in done.stdout) == ("proves nothing" not in done.stdout) == bool(shift)
    assert ("at most 10%" in done.stdout) == (labelled and not shift)
    assert (fields["risk"] is None) == bool(shift)


def test_order_rounding_samples_and_a_choice_of_answers_raise_no_alarm(check, path):
    new = rows(600, 2)
    answered = new[new.entropy <= Policy.load(path).threshold]
    assert check(new.sort_values("entropy").round({"entropy": 9})).stdout == check(new).stdout
    assert check(answered).returncode == check(new).returncode != 4
    assert "answers alone" in check(answered).stdout
    assert check(answered.drop(columns="correct")).returncode == 4
    assert all(check(pd.concat([rows(8, seed)] * 50)).returncode != 4 for seed in range(3, 8))


def test_a_fault_in_the_labels_is_not_taken_for_their_absence(check):
    done = check(rows(50, 1).astype({"correct": str}).replace({"correct": {"False": "perhaps"}}))
    assert done.returncode == 2 and "perhaps" in done.stderr


def test_a_watch_takes_the_values_of_decisions(path):
    policy = Policy.load(path)
    watch = Watch(policy, 500)
    watch.add(policy.decide(value).value for value in rows(1_000, 1).entropy.round(9))
    assert (watch.alarm, watch.risk, watch.promise) == (None, 0.1, policy.promise)
    watch.add([None] * 400)
    assert watch.alarm and (watch.risk, watch.promise) == (None, None)
