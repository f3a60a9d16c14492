"""What an application gives `decide`, as a value on the scale of the signal's column."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any

import numpy as np

from confscreen.core.units import PERCENT, units_named
from confscreen.errors import UserError
from confscreen.policy.file_format import PolicyFile, SavedSignal
from confscreen.policy.records import WorkedOut, worked_out
from confscreen.signals.combined import TOKEN_FEATURES
from confscreen.tables.correctness_and_confidence import read_confidence
from confscreen.tables.table import listed


def takes_class(saved: PolicyFile) -> bool:
    """Whether the predicted class is an input of the signal."""
    return bool(saved.fit and saved.fit.combination and saved.fit.combination.classes is not None)


def value_and_answer(saved: PolicyFile, value: Any, answer: Any, *, fitted: bool) -> tuple[Any, Any]:
    """The value as `given_value` takes it, and the answer, which may have come inside it."""
    fit = saved.fit
    if record := worked_out(saved, value, _on_column_scale, needs_answer=takes_class(saved) and not answer):
        value, answer = record, record.answer if answer is None else answer
    elif isinstance(value, Mapping):
        keys = [key for key in (saved.answer_column, "answer") if key and key in value]
        if takes_class(saved) and not keys and answer is None:
            raise UserError(f"`{saved.answer_column or 'answer'}` is needed too. Give the predicted class.")
        answer = value[keys[0]] if keys and answer is None else answer
    elif fit and value is not None and not fitted:
        names = [signal.file_column or signal.name for signal in fit.inputs]
        names += [saved.answer_column or "answer"] if takes_class(saved) else []
        remedy = f"Give a dict with {listed(names)}" if fit.inputs else "Put the question to `ask`"
        if not (len(fit.inputs) == 1 and answer is not None):
            raise UserError(
                f"This policy decides on {saved.signal.name}, which is fitted, and not on a bare "
                f"confidence. {remedy}; or, if the number is that fitted value, add fitted=True."
            )
        value = {fit.inputs[0].name: value}
    return value, answer


def given_value(saved: PolicyFile, value: Any, predicted: str | None) -> float:
    fit, own = saved.fit, saved.signal
    if isinstance(value, WorkedOut):
        return float(
            (combine_given(saved, value.inputs, [predicted]) if fit else value.inputs[own.column])[0]
        )
    if not isinstance(value, Mapping):
        return _on_column_scale(own, value)
    if fit and not fit.inputs:
        raise UserError(f"This policy decides on one value, that of {own.name}. Put the question to `ask`.")
    inputs = {}
    for signal in fit.inputs if fit else [own]:
        name = next((n for n in (signal.file_column, signal.name) if n and n in value), None)
        if name is None:
            raise UserError(f"`{signal.file_column or signal.name}` is needed. Give it, or None for it.")
        inputs[signal.column] = np.array([_on_column_scale(signal, value[name])])
    return float((combine_given(saved, inputs, [predicted]) if fit else inputs[own.column])[0])


def combine_given(
    saved: PolicyFile, inputs: Mapping[str, np.ndarray], classes: Sequence[str | None] = ()
) -> np.ndarray:
    """`combined` from an imported file's signals, by column. NaN where too much is missing."""
    assert saved.fit and saved.fit.combination
    absent = np.isnan([own for name, own in inputs.items() if name not in TOKEN_FEATURES]).all(axis=0)
    return np.where(absent, nan, saved.fit.combination.probabilities(inputs, None, classes))


def _on_column_scale(signal: SavedSignal, value: Any) -> float:
    """Read as a file's cell is, so that a value off the scale is refused."""
    units = units_named(signal.file_scale) or signal.units
    try:
        confidence = read_confidence([value], units.name, missing=signal.missing)
    except UserError:
        raise UserError(
            f"{value!r:.60} is no value of {signal.name} ({units.description}). Give one on it."
        ) from None
    read = float(confidence.values[0])
    if units == PERCENT and 0 < read < 0.01 and "%" not in str(value):
        raise UserError(
            f"{signal.name} is a percent, and {value!r:.60} looks like a probability. "
            f"Give {1e4 * read:g}, or '{100 * read:g}%' if it really is so low."
        )
    return float(confidence.stated[0]) if signal.file_scale else read
