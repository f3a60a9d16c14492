"""Which columns say how sure the model was."""

from dataclasses import replace

import numpy as np

from confscreen.config.items_and_imports import Roles
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.columns.draft import GLANCE, SIGNALS, Draft
from confscreen.ingest.results.columns.possible import FEWEST_ROWS, is_of_one_class, signal_readings
from confscreen.ingest.results.values.raw_replies import share_stating
from confscreen.ingest.results.values.stored_replies import holds_completions, holds_tokens, number_list
from confscreen.tables.json_paths import fields_of, structured
from confscreen.tables.table import listed, name_words


def with_plain_signals(draft: Draft) -> Draft:
    table, reply = draft.table, draft.roles.reply
    if "confidence" in draft.fixed:
        return draft

    def is_value(column: str) -> bool:
        is_placeholder = names.is_logprob(column) and not np.nan_to_num(draft.numbers(column)).any()
        return not (isinstance(structured(table.first(column)), list | dict) or is_placeholder)

    def adds_up(column: str) -> bool:
        return {min(own) >= 0 and abs(sum(own) - 1) < 0.05 for own in _lists(draft, column)} == {True}

    stored = [*filter(None, [reply]), *(c for c in draft.free() if holds_completions(table, c))]
    tokens = [c for c in (*draft.called(names.TOKEN_NAMES), *stored) if holds_tokens(table, c)]
    unsure = [c for c in draft.free() if names.is_uncertainty(c) and np.isfinite(draft.numbers(c)).any()]
    sure = draft.called(*names.CONFIDENCE_NAMES, fits=is_value)
    draft = draft.but(confidence=tuple(sure), uncertainty=tuple(unsure), logprobs=next(iter(tokens), None))
    if not (sure or reply):
        fields = max((fields_of(table, name) for name in names.PROBABILITIES_NAMES), key=len)
        draft = draft.but(
            probabilities=tuple(draft.called(names.PROBABILITIES_NAMES, fits=adds_up)[:1] or fields)
        )
    _ask_where_names_mislead(draft)
    return draft


def _lists(draft: Draft, column: str | None) -> list[list[float]]:
    lists = map(number_list, draft.table.values(column)[:GLANCE] if column else ())
    return [own for own in lists if own and (np.array(own) < np.inf).all()]


def _ask_where_names_mislead(draft: Draft) -> None:
    roles = draft.roles
    found, lists = (
        roles.model_dump(include=set(SIGNALS), exclude_defaults=True),
        _lists(draft, roles.logprobs),
    )
    if len(set(map(len, lists))) == 1 < len(lists[0]) and all(np.exp(own).sum() < 1.01 for own in lists):
        doubt = f"{roles.logprobs} may be of the answer's tokens, or of the options"
        raise draft.doubt(doubt, {"probabilities": (roles.logprobs,)}, found)
    for column in roles.uncertainty:
        if "nll" in name_words(column) and not names.OWNERS & set(name_words(column)):
            without = found | {"uncertainty": tuple(c for c in roles.uncertainty if c != column)}
            raise draft.doubt(
                f"{column} may be of the gold answer, which a policy will not have", without, found
            )


def ask_whose_probability(draft: Draft) -> None:
    """A confidence is about the answer that was given, and a probability may be about another."""
    roles = draft.roles
    found = roles.model_dump(include=set(SIGNALS), exclude_defaults=True)
    for column in () if "confidence" in draft.fixed else roles.confidence:
        if is_of_one_class(draft, column):
            doubt = f"{column} seems to be the probability of one class, whichever answer was given"
            raise draft.doubt(doubt, {"probabilities": (column,), "answer": roles.answer}, found)
        if _may_be_of_the_gold_answer(draft, column):
            doubt = f"{column} may be of the gold answer, which a policy will not have"
            without = found | {"confidence": tuple(c for c in roles.confidence if c != column)}
            raise draft.doubt(doubt, without, *signal_readings(draft), found)


def _may_be_of_the_gold_answer(draft: Draft, column: str) -> bool:
    """That probability is never over a half where another answer was likelier."""
    if not (names.is_logprob(column) or names.has_word(column, "prob correct true")):
        return False
    values, right = draft.numbers(column), draft.rightness()
    is_high = values > (np.log(0.5) if names.is_logprob(column) else 0.5)
    wrong = (right == 0) & ~np.isnan(values)
    return min(wrong.sum(), is_high[right == 1].sum()) >= FEWEST_ROWS and not is_high[wrong].any()


def with_stated_signal(draft: Draft, given: Roles) -> Draft:
    """Without a column of stated confidence, the replies may hold it."""
    table, roles = draft.table, draft.roles
    if _lists(draft, roles.logprobs):
        texts = draft.called(
            names.TOKEN_TEXT_NAMES, fits=lambda c: isinstance(structured(table.first(c)), list)
        )
        draft = draft.but(tokens=next((c for c in texts if not _lists(draft, c)), None))
    if any(map(given.said().get, SIGNALS)):
        return draft
    stating = (
        share_stating(table, roles) if roles.reply and all(map(names.is_logprob, roles.confidence)) else 0
    )
    sure = (str(roles.reply), *roles.confidence) if stating else roles.confidence
    if not (sure or roles.uncertainty or roles.probabilities or roles.logprobs):
        doubt = f"there is no confidence in a reply or under a plain name, among {listed(table.columns)}"
        raise draft.doubt(doubt, *signal_readings(draft))
    if 0 < stating < 0.5 and any(names.has_word(c, "conf certain sure") for c in draft.varied()):
        raise draft.doubt("few replies state a confidence", *signal_readings(draft), {"confidence": sure})
    # Columns of confidence that were merely found may be from different prompts.
    return replace(draft, roles=draft.roles.but(confidence=sure, apart=len(sure) > 1))
