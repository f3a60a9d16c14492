"""Numbers as text. Whatever is undefined is a dash."""

from math import floor, isfinite, log10

from confscreen.stats.terms import Estimate

DASH = "–"


def number(value: float | None, digits: int = 3) -> str:
    if value is None or not isfinite(value):
        return DASH
    return f"{value:z.{digits}f}"


def percent(value: float | None, digits: int = 1) -> str:
    return DASH if value is None or not isfinite(value) else f"{value:z.{digits}%}"


def estimate(value: Estimate, digits: int = 3) -> str:
    if not (isfinite(value.low) and isfinite(value.high)):
        return number(value.value, digits)
    return f"{number(value.value, digits)} [{number(value.low, digits)}, {number(value.high, digits)}]"


def rounded(value: float) -> str:
    """An estimate of a count, to three figures."""
    return f"{float(f'{value:.3g}'):,.0f}"


def money(value: float) -> str:
    """In cents, or to two figures where those would hide it."""
    return number(value, 1 - floor(log10(value))) if 0 < value < 0.1 else f"{value:,.2f}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p)}"


def any_cell(value: object) -> str:
    """A value of an analysis table, whatever its type."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 0.0005 else number(value)
    return DASH if value is None or value == "" else str(value)
