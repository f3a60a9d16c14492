"""A policy at work in an application."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan, nan
from pathlib import Path
from threading import RLock
from typing import Any, Self

import numpy as np

from confscreen.analysis.fitted_signals import combined_for
from confscreen.certify.promise import promise_sentence
from confscreen.core.answer_form import ABSENT
from confscreen.core.items import Item
from confscreen.core.units import PERCENT, units_named
from confscreen.errors import UserError
from confscreen.ingest.answer_forms import read_bare
from confscreen.ingest.replies.to_trials import Measurement
from confscreen.policy.asking import Access, Answerer, as_table, items_to_ask
from confscreen.policy.file_format import Offer, PolicyFile, Prompting, SavedSignal, read_policy
from confscreen.policy.records import WorkedOut, worked_out
from confscreen.reading.result import WITHHELD
from confscreen.signals.combined import TOKEN_FEATURES
from confscreen.tables.correctness_and_confidence import read_confidence
from confscreen.tables.table import as_text, listed

Question = str | Sequence[Mapping[str, Any]]  # a text, or a chat's messages


@dataclass(frozen=True)
class Decision:
    """The promise covers the answers whose `abstain` is false, and no others.

    Where there are `fields`, it counts each as an answer. The whole abstains if any of them does.
    """

    answer: str | None  # what the model said, also where the policy abstains
    abstain: bool
    p_correct: float | None  # an estimate, which no promise covers
    value: float | None  # of the signal, in the threshold's units
    reason: str
    reply: str | None = None  # the model's whole text
    fields: "dict[str, Decision]" = field(default_factory=dict, hash=False)  # an absent value is None


class Policy:
    """Answers a question where its signal reaches the certified threshold, and abstains elsewhere."""

    def __init__(self, saved: PolicyFile, risk: float | None = None, access: Access | None = None) -> None:
        self.saved, self.risk = saved, saved.risk if risk is None else risk
        self._offer = next((offer for offer in saved.menu if offer.risk == self.risk), None)
        if self._offer is None and self.risk != saved.risk:
            raise UserError(f"The policy has no threshold for the risk {risk}. {self.other_risks}")
        self._access, self._lock = access or Access(), RLock()
        self._answerer: Answerer | None = None

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        risk: float | None = None,
        weights: str | Path | None = None,
        url: str | None = None,
        api_key_env: str | None = None,
        grading: str | None = None,
        threads: int | None = None,
    ) -> Self:
        """`risk` picks another row of the menu. The model is loaded by the first question, and then kept."""
        if threads is not None and threads < 1:
            raise UserError(f"threads is {threads}. Give at least 1.")
        return cls(read_policy(Path(path)), risk, Access(weights, url, api_key_env, grading, threads))

    @property
    def threshold(self) -> float | None:
        """None if none could be certified. The policy then abstains from everything."""
        return self._offer.threshold if self._offer else None

    @property
    def coverage(self) -> float:
        """The share that it answers of the rows that certified it."""
        return self._offer.coverage if self._offer else 0.0

    @property
    def delta(self) -> float:
        return self.saved.delta

    @property
    def menu(self) -> tuple[Offer, ...]:
        return self.saved.menu

    @property
    def promise(self) -> str | None:
        return promise_sentence(self.risk, self.delta, self.saved.basis) if self._offer else None

    @property
    def other_risks(self) -> str:
        risks = listed(f"{offer.risk:g}" for offer in self.menu)
        return f"--risk can be one of: {risks}." if risks else "No risk could be certified."

    def __repr__(self) -> str:
        saved = self.saved
        terms = f"threshold {self.threshold:.4g}, {self.promise}" if self._offer else "no certified threshold"
        return f"Policy({saved.model} / {saved.condition} / {saved.signal.name}: {terms})"

    def ask(self, question: Question, **columns: Any) -> Decision:
        """`columns` are the item's others, such as `options`, `context` or a placeholder of the prompt."""
        return self.ask_all([{"question": question, **columns}])[0]

    def ask_all(self, items: Iterable[Question | Mapping[str, Any]]) -> list[Decision]:
        """Questions, or rows with `question` and other columns, or a DataFrame. They are asked in batches."""
        given = items.to_dict("records") if hasattr(items, "to_dict") and hasattr(items, "columns") else items
        rows = [given] if isinstance(given, str | Mapping) else given
        table = as_table([row if isinstance(row, Mapping) else {"question": row} for row in rows])
        return self.answer(items_to_ask(self.prompting, self.saved.form, table)) if len(table) else []

    def answer(self, items: Sequence[Item]) -> list[Decision]:
        return [decision for _, decision in self.decisions(items)]

    def decisions(self, items: Sequence[Item]) -> Iterator[tuple[Item, Decision]]:
        """If the model fails, the items that it had finished still come, and then the error."""
        with self._lock:  # an engine serves one caller at a time
            self._answerer = self._answerer or Answerer(
                self.prompting, self.saved.form, self._access, follow_ups=self.saved.signal.follow_ups
            )
            for item, reply, seen in self._answerer.measure(items):
                decisions = list(map(self._decided, seen))
                decision = _of_document(item.form.names, decisions) if item.form.fields else decisions[0]
                yield item, replace(decision, reply=reply.text)

    def decide(self, value: Any, *, answer: Any = None, fitted: bool = False) -> Decision:
        """For a value of the signal, in the threshold's units.

        A policy on `combined` takes a mapping of the columns that it was fitted on. It takes a bare number
        only with `fitted=True`, which says that the number is a value of `combined` itself.
        A policy with classes abstains from an `answer` that is none of them. The mapping may hold that too.
        A policy that was made from replies, tokens or options' probabilities takes a record like its file's.
        """
        saved, fit = self.saved, self.saved.fit
        if record := worked_out(saved, value, _on_column_scale, needs_answer=self.takes_class and not answer):
            value, answer = record, record.answer if answer is None else answer
        elif isinstance(value, Mapping):
            keys = [key for key in (saved.answer_column, "answer") if key and key in value]
            if self.takes_class and not keys and answer is None:
                raise UserError(
                    f"`{saved.answer_column or 'answer'}` is needed too. Give the predicted class."
                )
            answer = value[keys[0]] if keys and answer is None else answer
        elif fit and value is not None and not fitted:
            names = [signal.file_column or signal.name for signal in fit.inputs]
            names += [saved.answer_column or "answer"] if self.takes_class else []
            remedy = f"Give a dict with {listed(names)}" if fit.inputs else "Put the question to `ask`"
            if not (len(fit.inputs) == 1 and answer is not None):
                raise UserError(
                    f"This policy decides on {saved.signal.name}, which is fitted, and not on a bare "
                    f"confidence. {remedy}; or, if the number is that fitted value, add fitted=True."
                )
            value = {fit.inputs[0].name: value}
        text = as_text(answer)
        seen = read_bare(text, saved.form) if text else None
        if seen and seen.status in WITHHELD:
            return Decision(text, True, None, None, str(seen.note))
        named = seen.answer if seen else None
        return replace(self._decision(self._given_value(value, named)), answer=named)

    @property
    def takes_class(self) -> bool:
        """Whether the predicted class is an input of its signal."""
        fit = self.saved.fit
        return bool(fit and fit.combination and fit.combination.classes is not None)

    def _given_value(self, value: Any, predicted: str | None) -> float:
        fit, own = self.saved.fit, self.saved.signal
        if isinstance(value, WorkedOut):
            return float((self.combine(value.inputs, [predicted]) if fit else value.inputs[own.column])[0])
        if not isinstance(value, Mapping):
            return _on_column_scale(own, value)
        if fit and not fit.inputs:
            raise UserError(
                f"This policy decides on one value, that of {own.name}. Put the question to `ask`."
            )
        inputs = {}
        for signal in fit.inputs if fit else [own]:
            name = next((n for n in (signal.file_column, signal.name) if n and n in value), None)
            if name is None:
                raise UserError(f"`{signal.file_column or signal.name}` is needed. Give it, or None for it.")
            inputs[signal.column] = np.array([_on_column_scale(signal, value[name])])
        return float((self.combine(inputs, [predicted]) if fit else inputs[own.column])[0])

    def combine(self, inputs: Mapping[str, np.ndarray], classes: Sequence[str | None] = ()) -> np.ndarray:
        """`combined` from an imported file's signals, by column. NaN where too much is missing."""
        assert self.saved.fit and self.saved.fit.combination
        absent = np.isnan([own for name, own in inputs.items() if name not in TOKEN_FEATURES]).all(axis=0)
        return np.where(absent, nan, self.saved.fit.combination.probabilities(inputs, None, classes))

    def answers(self, values: np.ndarray) -> np.ndarray:
        """Which values, on the scale of the signal's column, reach the threshold."""
        signal = self.saved.signal
        limit = nan if self.threshold is None else signal.units.to_unit(self.threshold)
        return values <= limit if signal.lower_is_surer else values >= limit

    def close(self) -> None:
        """Frees the model. A later question loads it again."""
        with self._lock:
            if self._answerer:
                self._answerer.close()
            self._answerer = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def prompting(self) -> Prompting:
        if self.saved.prompting is None:
            raise UserError(
                "This policy was made from an imported file, so it knows no model or prompt and cannot ask. "
                "Give your own value of its signal to `Policy.decide`."
            )
        return self.saved.prompting

    def _decided(self, seen: Measurement) -> Decision:
        if seen.withheld:
            return Decision(seen.reading.answer, True, None, None, seen.withheld)
        return replace(self._decision(self._value_of(seen)), answer=seen.reading.answer)

    def _value_of(self, seen: Measurement) -> float:
        fit, signal = self.saved.fit, self.saved.signal
        if fit and fit.combination:
            value = combined_for(fit.combination, seen)
        elif signal.column in seen.values:
            value = seen.values[signal.column]
        else:
            raise UserError(f"This confscreen does not know the policy's signal, {signal.name}. Upgrade it.")
        return nan if value is None else value

    def _decision(self, value: float) -> Decision:
        if isnan(value):
            reason = "an input of the signal is missing" if self.saved.fit else "the signal has no value"
            return Decision(None, True, None, None, reason)
        saved, values = self.saved, np.array([value])
        answered = bool(self.answers(values)[0])
        if self.threshold is None:
            reason = "no threshold is certified, so nothing is promised"
        else:
            reason = f"the signal {'reaches' if answered else 'does not reach'} the threshold"
        p_correct = (
            value if saved.fit else saved.calibration.probability(value) if saved.calibration else None
        )
        return Decision(None, not answered, p_correct, float(saved.signal.units.as_stated(values)[0]), reason)


def _of_document(names: Sequence[str], decisions: Sequence[Decision]) -> Decision:
    fields = {
        name: replace(own, answer=None) if own.answer == ABSENT else own
        for name, own in zip(names, decisions, strict=True)
    }
    doubted = [name for name, own in fields.items() if own.abstain]
    reason = f"it abstains from {listed(doubted)}" if doubted else "every field reaches the threshold"
    answer = json.dumps({name: own.answer for name, own in fields.items()}, ensure_ascii=False)
    return Decision(answer, bool(doubted), None, None, reason, fields=fields)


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
