"""Which columns say how sure the model was."""

import numpy as np

from confscreen.config.items_and_imports import Roles
from confscreen.errors import UnclearError
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import SIGNALS, Draft
from confscreen.ingest.results.columns.possible import GLANCE, signal_readings
from confscreen.ingest.results.values.raw_replies import share_stating
from confscreen.ingest.results.values.stored_replies import holds_tokens, number_list
from confscreen.tables.cell_numbers import Place, read_entries
from confscreen.tables.json_paths import fields_of
from confscreen.tables.table import listed, name_key, name_words

FEWEST_ROWS = 5


def with_plain_signals(draft: Draft) -> Draft:
    if "confidence" in draft.fixed:
        return draft
    table, roles = draft.table, draft.roles

    def is_number(column: str) -> bool:
        return bool(np.isfinite(_numbers(draft, column)).any())

    def is_value(column: str) -> bool:
        is_placeholder = names.is_logprob(column) and not np.nan_to_num(_numbers(draft, column)).any()
        return draft.is_single(column) and not number_list(table.first(column)) and not is_placeholder

    confidence = draft.called(*names.CONFIDENCE_NAMES, fits=is_value)
    uncertainty = [c for c in draft.free() if names.is_uncertainty(c) and is_number(c)]
    lists = draft.called(names.TOKEN_NAMES, fits=lambda column: holds_tokens(table, column))
    stored = [
        c
        for c in (roles.reply, *draft.free())
        if c
        and name_key(c).endswith(("choices", "output", "response", "completion", "completions"))
        and holds_tokens(table, c)
    ]
    draft = draft.but(
        confidence=tuple(confidence),
        uncertainty=tuple(uncertainty),
        logprobs=next(iter(lists or stored), None),
    )
    if not (confidence or roles.reply):
        shares = draft.called(names.PROBABILITIES_NAMES, fits=lambda c: _adds_up(draft, c))
        fields = [fields_of(table, name) for name in names.PROBABILITIES_NAMES]
        draft = draft.but(probabilities=tuple(shares[:1] or max(fields, key=len)))
    _object(draft)
    return draft


def _numbers(draft: Draft, column: str) -> np.ndarray:
    return read_entries(draft.table.values(column), {}, Place(column), draft.roles.missing).numbers


def _lists(draft: Draft, column: str) -> list[list[float]]:
    return list(filter(None, map(number_list, draft.table.values(column)[:GLANCE])))


def _adds_up(draft: Draft, column: str) -> bool:
    lists = _lists(draft, column)
    return bool(lists) and all(min(own) >= 0 and abs(sum(own) - 1) < 0.05 for own in lists)


def _object(draft: Draft) -> None:
    """Raises where a plain name may mislead."""
    table, roles = draft.table, draft.roles
    found = {role: getattr(roles, role) for role in SIGNALS if getattr(roles, role)}
    lists = _lists(draft, roles.logprobs) if roles.logprobs else []
    if len(set(map(len, lists))) == 1 < len(lists[0]) and all(np.exp(own).sum() < 1.01 for own in lists):
        doubt = f"{table.name}: {roles.logprobs} may be of the answer's tokens, or of the options."
        raise UnclearError(doubt, {"probabilities": (roles.logprobs,)}, found)
    for column in roles.uncertainty:
        if "nll" in name_words(column) and not names.OWNERS & set(name_words(column)):
            doubt = f"{table.name}: {column} may be of the gold answer, which a policy will not have."
            without = found | {"uncertainty": tuple(c for c in roles.uncertainty if c != column)}
            raise UnclearError(doubt, *filter(lambda reading: any(reading.values()), (without, found)))
    answers = np.array(table.texts(roles.answer), dtype=object) if roles.answer else None
    for column in roles.confidence if answers is not None else ():
        values = _numbers(draft, column)
        low, high = answers[values < 0.5], answers[values > 0.5]
        if (
            min(len(low), len(high)) >= FEWEST_ROWS
            and len(set(low)) == len(set(high)) == 1
            and low[0] != high[0]
        ):
            doubt = f"{table.name}: {column} seems to be the probability of {high[0]!r:.40}, whichever answer was given."
            raise UnclearError(doubt, {"probabilities": (column,), "answer": roles.answer}, found)


def with_stated_signal(draft: Draft, given: Roles) -> Draft:
    """Without a column of stated confidence, the replies may hold it."""
    table, roles = draft.table, draft.roles
    if roles.logprobs and number_list(table.first(roles.logprobs)):
        texts = (
            c
            for c in draft.free()
            if (name_key(c).endswith("tokens")
            and not draft.is_single(c))
            or (name_key(c) == "tokens"
            and str(table.first(c)).startswith("["))
        )
        draft = draft.but(
            tokens=next(
                (
                    c
                    for c in texts
                    if not number_list(table.first(c)) and not names.has_word(c, "prompt input")
                ),
                None,
            )
        )
    if any(given.said().get(role) for role in SIGNALS):
        return draft
    confidence = roles.confidence
    wanted = roles.reply and all(map(names.is_logprob, confidence))
    stating = share_stating(table, draft.roles) if wanted else 0
    confidence = (roles.reply or "", *confidence) if stating else confidence
    if not (confidence or roles.uncertainty or roles.probabilities or roles.logprobs):
        doubt = f"{table.name} holds no confidence under a plain name, among {listed(table.columns)}"
        raise UnclearError(
            f"{doubt}{', and no reply states one' if roles.reply else ''}.", *signal_readings(draft)
        )
    hinted = (
        [r for r in signal_readings(draft) if names.has_word(str(r.values()), "conf certain sure")]
        if 0 < stating < 0.5
        else []
    )
    if hinted:
        raise UnclearError(
            f"{table.name}: few replies state a confidence.", *hinted, {"confidence": confidence}
        )
    # Columns of confidence that were merely found may be from different prompts.
    return Draft(
        table, draft.roles.but(confidence=confidence, apart=len(confidence) > 1), draft.fixed, draft.hidden
    )
