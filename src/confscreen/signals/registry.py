"""The table of signals."""

from collections.abc import Iterable
from functools import cache
from pkgutil import resolve_name

from confscreen.core.replies import Content
from confscreen.core.trials import SCHEMA
from confscreen.signals.combined import COMBINED, STATES, TOKEN_FEATURES
from confscreen.signals.definition import Definition

# In the order of a cell's rows in every output.
SIGNALS = (
    "confscreen.signals.stated:VERBAL",
    "confscreen.signals.stated:WEIGHTED",
    "confscreen.signals.sampling:AGREEMENT",
    "confscreen.signals.option_probability:OPTION",
    "confscreen.signals.class_probability:CLASS_PROBABILITY",
    "confscreen.signals.likelihood:LOGPROB",
    "confscreen.signals.likelihood:LEAST",
    "confscreen.signals.likelihood:FIRST",
    "confscreen.signals.likelihood:SUMMED",
    "confscreen.signals.likelihood:ENTROPY",
    "confscreen.signals.trace_length:TRACE_LENGTH",
)

_definition = cache(resolve_name)


def definitions(contents: Iterable[Content] = Content) -> list[Definition]:
    """Of the signals that replies with these contents give. By default, of all."""
    held = set(contents)
    return [definition for definition in map(_definition, SIGNALS) if definition.needs <= held]


def signal_columns() -> list[str]:
    """Those that every trials file has, so that files can be stacked."""
    return [*(definition.column for definition in definitions()), COMBINED]


def taken_columns() -> set[str]:
    """The names that no column of a user's may have among the trials."""
    return {*SCHEMA.names, *signal_columns(), *TOKEN_FEATURES, STATES}
