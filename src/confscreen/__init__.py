"""Check that an LLM's confidence carries information before you use it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from confscreen.api.one_signal import abstention, auroc2, auroc2_difference, screen, stage_b
    from confscreen.api.whole_tables import route, screen_table
    from confscreen.errors import UserError
    from confscreen.grading.graders import grade
    from confscreen.policy.deciding import Policy
    from confscreen.policy.decision import Decision
    from confscreen.reading.reply import parse_reply
    from confscreen.stats.terms import Estimate, Evidence, Tier, Verdict

__version__ = "0.3.0"
__all__ = [
    "Decision",
    "Estimate",
    "Evidence",
    "Policy",
    "Tier",
    "UserError",
    "Verdict",
    "abstention",
    "auroc2",
    "auroc2_difference",
    "grade",
    "parse_reply",
    "route",
    "screen",
    "screen_table",
    "stage_b",
]

# Imported on first use, since every workflow job imports this package and most need none of these.
_HOMES = {
    **dict.fromkeys(("Estimate", "Evidence", "Tier", "Verdict"), "stats.terms"),
    **dict.fromkeys(("route", "screen_table"), "api.whole_tables"),
    "Decision": "policy.decision",
    "Policy": "policy.deciding",
    "UserError": "errors",
    "grade": "grading.graders",
    "parse_reply": "reading.reply",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'confscreen' has no attribute '{name}'")
    return getattr(import_module(f"confscreen.{_HOMES.get(name, 'api.one_signal')}"), name)


def __dir__() -> list[str]:
    return __all__
