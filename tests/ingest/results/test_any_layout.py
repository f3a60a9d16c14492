"""A known table, renamed, reordered, nested and given decoy columns, never gives other figures unasked."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support.results import load_again, load_command, save_as

from confscreen.config.items_and_imports import Import
from confscreen.errors import ChoiceError

N = 48
RNG = np.random.default_rng(7)
TRUTH = RNG.permutation(N) < 30
SURE = (np.clip(RNG.normal(0.55 + 0.2 * TRUTH, 0.15), 0.35, 0.99)).round(2)
CLASSES = ["billing", "delivery", "refund"]
GOLD = RNG.integers(3, size=N)
SAID = np.where(TRUTH, GOLD, (GOLD + 1) % 3)
EXPECTED = (N, TRUTH.mean(), roc_auc_score(TRUTH, SURE))

# For each role: its values, and names that are plain, vague and meaningless.
ROLES = {
    "correct": (TRUTH, ["is_correct", "acc", "ok", "treffer", "it's $(right)"]),
    "wrong": (1 - TRUTH, ["is_wrong", "is_hallucination", "error", "x7"]),
    "answer": (np.take(CLASSES, SAID), ["prediction", "predicted_label", "guess", "Antwort"]),
    "gold": (np.take(CLASSES, GOLD), ["gold", "true_label", "label", "soll", "-y"]),
    "confidence": (SURE, ["confidence", "p_correct", "sureness", "v 2"]),
    "uncertainty": ((2 - SURE).round(2), ["entropy", "doubt", "u"]),
    "reply": (
        [f"Answer: {CLASSES[a]}\nConfidence: {p:.0%}" for a, p in zip(SAID, SURE, strict=True)],
        ["response", "raw_output", "said"],
    ),
    "probabilities": (
        [[p if k == a else round((1 - p) / 2, 3) for k in range(3)] for a, p in zip(SAID, SURE, strict=True)],
        ["probs", "dist", "w"],
    ),
}
LAYOUTS = [
    ("correct", "confidence"),
    ("wrong", "confidence"),
    ("correct", "uncertainty"),
    ("answer", "gold", "confidence"),
    ("reply", "gold"),
    ("probabilities", "gold"),
]
DECOYS = {
    "cached": RNG.random(N) < 0.5,
    "format_correct": RNG.random(N) < 0.8,
    "label_nll": (RNG.random(N) + 2 * ~TRUTH).round(3),
    "latency": RNG.integers(200, 900, N),
    "judge_confidence": RNG.random(N).round(2),
    "temperature": np.full(N, 0.7),
    "topic": np.take(["law", "art", "sport"], RNG.integers(3, size=N)),
    "rationale": [f"It reads like case number {k % 12} to me." for k in range(N)],
    "retrieved": [[f"doc{k}", f"doc{k + 1}"] for k in range(N)],
}
# Plain names, which count for nothing once the roles are named.
RIVALS = {
    "correct": RNG.random(N) < 0.5,
    "conf": RNG.random(N).round(2),
    "perplexity": RNG.random(N) + 1,
    "target": np.take(CLASSES, RNG.integers(3, size=N)),
    "pred": np.take(CLASSES, RNG.integers(3, size=N)),
}


@dataclass
class Drawn:
    content: object
    options: dict


@st.composite
def tables(draw, decoys):
    roles, shape = draw(st.sampled_from(LAYOUTS)), draw(st.sampled_from(["csv", "lines", "list", "keyed"]))
    columns = {name: decoys[name] for name in draw(st.lists(st.sampled_from(list(decoys)), max_size=4))}
    options = {role: draw(st.sampled_from(ROLES[role][1])) for role in roles}
    columns |= {options[role]: ROLES[role][0] for role in roles}
    if "probabilities" in roles:
        columns[options["gold"]] = np.take(list("ABC"), GOLD)
    frame = pd.DataFrame({name: list(columns[name]) for name in draw(st.permutations(list(columns)))})
    frame = frame.iloc[np.random.default_rng(draw(st.integers(0, 9))).permutation(N)]
    if "reply" in roles:
        options["confidence"] = options["reply"]
    if shape == "csv":
        return Drawn(frame, options)
    homes = {name: draw(st.sampled_from([(), (), ("result",), ("meta", "run-1")])) for name in frame}
    records = []
    for row in json.loads(frame.to_json(orient="records")):
        records.append(record := {})
        for name, cell in row.items():
            node = record
            for key in homes[name]:
                node = node.setdefault(key, {})
            node[name] = cell
    options = {role: ".".join((*homes[name], name)) for role, name in options.items()}
    if shape == "lines":
        return Drawn(tuple(records), options)
    held = records if shape == "list" else {f"k{n}": record for n, record in enumerate(records)}
    settings_block = {"model_name": "m", "server": {"region": "north"}, "options": {"retries": 2}}
    return Drawn(
        {"settings": settings_block, "out": {"all rows": held}}, options | {"records": "out.all rows"}
    )


def figures(cells):
    (trials,) = cells
    correct, sureness = trials.pairs(trials.cell.signals[0])
    assert trials.table["cluster"].null_count == len(trials.table)
    return len(correct), correct.mean(), roc_auc_score(correct, sureness) if 0 < correct.mean() < 1 else None


def examples(count):
    return settings(
        max_examples=count, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
    )


def check_named(folder, drawn):
    cells = load_again(Import(path=save_as(folder, drawn.content), **drawn.options))
    assert (figures(cells), len(cells[0].cell.signals)) == (pytest.approx(EXPECTED), 1)


def check_unnamed(folder, drawn):
    try:
        cells = load_again(Import(path=save_as(folder, drawn.content)))
    except ChoiceError as refusal:
        commands = [line for line in str(refusal).splitlines() if line.startswith("    confscreen")]
        assert any(figures(load_command(command)) == pytest.approx(EXPECTED) for command in commands), refusal
    else:
        assert (figures(cells), len(cells[0].cell.signals)) == (pytest.approx(EXPECTED), 1)


@examples(60)
@given(drawn=tables(DECOYS | RIVALS))
def test_named_roles_always_give_the_same_figures(tmp_path, drawn):
    check_named(tmp_path, drawn)


@examples(40)
@given(drawn=tables(DECOYS))
def test_without_names_the_figures_are_the_same_or_among_the_offers(tmp_path, drawn):
    check_unnamed(tmp_path, drawn)


@pytest.mark.slow
@examples(120)
@given(named=tables(DECOYS | RIVALS), unnamed=tables(DECOYS))
def test_both_on_many_more_tables(tmp_path, named, unnamed):
    check_named(tmp_path, named)
    check_unnamed(tmp_path, unnamed)
