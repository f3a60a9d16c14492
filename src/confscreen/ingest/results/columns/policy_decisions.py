"""A table of a policy's decisions, as `confscreen ask` prints it or an application logs it.

There `answer` is the model's and never the gold one, and `abstain` is the policy's and never the model's.
"""

from confscreen.core.trials import FIELD
from confscreen.tables.table import Table

VALUE, POLICY_ID, WORDING = "value", "policy_id", "wording"
DECISION_FIELDS = ("abstain", "p_correct", VALUE)
POLICY_FIELDS = ("abstain", VALUE, POLICY_ID, WORDING, FIELD, "reason", "risk")


def holds_decisions(table: Table) -> bool:
    """Other tables have a `policy_id` too, but not beside these."""
    found = sum(bool(table.matches(name)) for name in (POLICY_ID, *DECISION_FIELDS))
    return found >= len(DECISION_FIELDS)


def wording_column(table: Table) -> str | None:
    """Its hashes tell items apart as their study would, also by a passage that the table lacks."""
    return table.find(WORDING) if holds_decisions(table) else None
