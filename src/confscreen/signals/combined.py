"""The signal that is fitted from all the others, and the inputs that only it uses."""

from collections.abc import Callable, Sequence
from math import fsum
from statistics import fmean

from confscreen.core.cells import Signal
from confscreen.core.units import PROBABILITY
from confscreen.reading.token_logprobs import TokenMeasures
from confscreen.signals.likelihood import first, summary

COMBINED = "combined"  # its name, and its column
STATES = "hidden_states"  # a column until the fit is made

# Each is a column until the fit is made.
TOKEN_FEATURES: dict[str, Callable[[TokenMeasures], float | None]] = {
    "token_count": lambda tokens: summary(len, tokens.logprobs),
    "token_mean_logprob": lambda tokens: tokens.mean_logprob,
    "token_first_entropy": lambda tokens: summary(first, tokens.entropies),
    "token_summed_entropy": lambda tokens: summary(fsum, tokens.entropies),
    "token_largest_entropy": lambda tokens: summary(max, tokens.entropies),
    "token_first_margin": lambda tokens: summary(first, tokens.margins),
    "token_least_margin": lambda tokens: summary(min, tokens.margins),
    "trace_mean_logprob": lambda tokens: summary(fmean, tokens.trace_logprobs),
    "trace_summed_logprob": lambda tokens: summary(fsum, tokens.trace_logprobs),
    "trace_mean_entropy": lambda tokens: summary(fmean, tokens.trace_entropies),
}


def combined_signal(parts: Sequence[Signal], items: int, *, with_states: bool, with_class: bool) -> Signal:
    sources = ", ".join(part.name for part in parts) + (", hidden states" if with_states else "")
    if with_class:
        sources += ", the predicted class"
    return Signal(
        COMBINED,
        COMBINED,
        PROBABILITY,
        follow_ups=any(part.follow_ups for part in parts),
        held_out=True,
        meaning="a probability fitted from all the cell's signals",
        elicitation=f"fitted on {items:,} other items from {sources}",
        format="0–1",
        timing="after the answer",
    )
