"""The signals that a study would get from the tokens' log-probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from operator import eq

import numpy as np

from confscreen.config.items_and_imports import Roles
from confscreen.config.probes import Probe
from confscreen.core.replies import Content, ItemReplies, Reply, token_bytes
from confscreen.core.scales import Scale
from confscreen.core.units import Floats
from confscreen.errors import UserError
from confscreen.ingest.results.values.confidence import Measured
from confscreen.ingest.results.values.raw_replies import RowReply, read_row
from confscreen.ingest.results.values.stored_replies import MALFORMED, UNSPELT, token_reply
from confscreen.reading.result import Reading, Status
from confscreen.reading.token_logprobs import TokenMeasures, measure_reply
from confscreen.signals.combined import TOKEN_FEATURES
from confscreen.signals.definition import Attempt
from confscreen.signals.registry import definitions
from confscreen.tables.table import Table

WHOLE_REPLY = "of all the reply's tokens, whose texts the file does not give"


def read_tokens(table: Table, roles: Roles) -> list[Reply | None]:
    assert roles.logprobs
    texts = table.values(roles.tokens) if roles.tokens else [None] * len(table)
    replies = []
    for row, (cell, own) in enumerate(zip(table.values(roles.logprobs), texts, strict=True)):
        try:
            replies.append(reply := token_reply(cell, own))
            if reply and max(reply.logprobs, default=0) > 1e-3:
                raise ValueError
        except MALFORMED:
            raise UserError(
                f"{table.where(row)}: {roles.logprobs} is no list of log-probabilities. "
                "Give --logprobs a column of numbers up to 0, of {token, logprob} objects, or of completions."
            ) from None
    return replies


def token_signals(
    column: str, stored: Sequence[Reply | None], rows: Sequence[RowReply], scale: Scale
) -> tuple[list[Measured], dict[str, Floats]]:
    """The signals, and the further inputs of `combined`. `scale` is that of a confidence in the replies."""
    attempts = [reply and _attempt(reply, row, scale) for reply, row in zip(stored, rows, strict=True)]
    unspelt = any(reply and reply.logprobs and not reply.tokens for reply in stored)
    signals = []
    for definition in definitions({Content.LOGPROBS}):
        method = vars(definition.method(_probe()))
        if unspelt:
            method |= {
                "elicitation": method["elicitation"].replace("the answer's", "all the reply's"),
                "format": f"log-probability, {WHOLE_REPLY}",
            }
        values = np.array([own and definition.compute(own) for own in attempts], dtype=np.float64)
        signals.append(Measured(column, definition.signal(**method), values))
    features = {
        name: np.array([own and feature(own.tokens) for own in attempts], dtype=np.float64)
        for name, feature in TOKEN_FEATURES.items()
    }
    return signals, features


@cache
def _probe() -> Probe:
    return Probe(scale=Scale.NONE)


def _attempt(reply: Reply, row: RowReply, scale: Scale) -> Attempt:
    if reply.tokens:
        spelt = b"".join(map(token_bytes, reply.tokens)).decode(errors="replace")
        reply = replace(reply, text=reply.text or (row.text if row.is_whole else "") or spelt)
        reading = read_row(replace(row, text=reply.text, answer=None), scale)
    else:  # with nothing to find the answer by, all the tokens count
        count = len(reply.logprobs)
        reply = replace(reply, text=UNSPELT * count, tokens=[UNSPELT] * count)
        reading = Reading(reply.text, None, Status.SUCCESS, answer_spans=((0, count),), gradable=True)
    # A policy passes on no reply without a whole answer, so such a reply has no value.
    tokens = measure_reply(reply, reading) if reading.gradable else TokenMeasures(None, None, None)
    return Attempt(replace(row.item, aliases=()), _probe(), ItemReplies("", reply), reading, tokens, (), eq)
