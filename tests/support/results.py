"""Made-up results, and files that hold them."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from confscreen.api.loading import load_trials
from confscreen.cli.main import _parser
from confscreen.config.items_and_imports import Import
from confscreen.errors import ChoiceError
from confscreen.ingest.results.loading import load_results

PAIRS = [
    ("trachea", "windpipe"),
    ("patella", "kneecap"),
    ("clavicle", "collarbone"),
    ("sternum", "breastbone"),
]


def answers(n=120, seed=0):
    """`truth` is what a judge would say. Half of the right answers are synonyms, which rules reject."""
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.6
    pairs = [PAIRS[i] for i in rng.integers(len(PAIRS), size=n)]
    frame = pd.DataFrame(
        {
            "question": [f"What is shown in plate {i}?" for i in range(n)],
            "gold": [term for term, _ in pairs],
            "prediction": [
                pair[rng.integers(2)] if t else "femur" for t, pair in zip(truth, pairs, strict=True)
            ],
            "confidence": rng.integers(30, 70, n) + 25 * truth,
        }
    )
    return frame, truth


def save_as(folder, content):
    """A frame is saved as CSV, a tuple as JSON Lines, text as it is, and anything else as JSON."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    elif isinstance(content, tuple):
        content = "\n".join(map(json.dumps, content))
    (folder / "run").write_text(
        content if isinstance(content, str) else json.dumps(content), encoding="utf-8"
    )
    return str(folder / "run")


def load_as(folder, content, **options):
    return load_again(Import(path=save_as(folder, content), **options))


def load_again(source):
    """Every file that a test loads is also loaded by the options that are printed for it."""
    cells = load_results(source)
    again = load_command(f"confscreen screen {shlex.quote(source.path)} {cells[0].cell.read_as}")
    assert [(t.cell, t.table) for t in again] == [(t.cell, t.table) for t in cells]
    return cells


def load_command(command):
    options = _parser().parse_args(shlex.split(command)[1:])
    return load_trials(options.files, vars(options))


def offered(folder, content, match=None, **options):
    """What each command of the refusal gives, by its options. It must have shown those figures."""
    path = save_as(folder, content)
    with pytest.raises(ChoiceError, match=match) as refusal:
        load_results(Import(path=path, **options))
    lines, readings = str(refusal.value).splitlines()[1:], {}
    for shown, command in zip(lines[::2], lines[1::2], strict=False):
        cells = load_command(command)
        correct, _ = cells[0].pairs(cells[0].cell.signals[0])
        assert f"n {len(correct):,}" in shown and f"accuracy {correct.mean():.1%}" in shown
        readings[command.partition(f"{path} ")[2]] = cells
    return readings


def column(trials, name):
    return trials.table[name].to_pylist()


def names(cells):
    return [(trials.cell.model, trials.cell.condition) for trials in cells]


def stored_completion(tokens, logprobs, reason="stop"):
    def entry(token, value):
        rival = {"token": "other", "logprob": float(value) - 1}
        return {
            "token": token,
            "logprob": float(value),
            "top_logprobs": [{"token": token, "logprob": float(value)}, rival],
        }

    message = {"role": "assistant", "content": "".join(tokens)}
    choice = {
        "message": message,
        "finish_reason": reason,
        "logprobs": {"content": list(map(entry, tokens, logprobs))},
    }
    return {"object": "chat.completion", "model": "m", "choices": [choice]}
