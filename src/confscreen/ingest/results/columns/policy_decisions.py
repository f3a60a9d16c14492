"""A table of a policy's decisions, as `confscreen ask` and `serve` write it or an application logs it.

There `answer` is the model's and never the gold one, and `abstain` is the policy's and never the model's.
"""

from confscreen.core.trials import FIELD
from confscreen.ingest.gold_columns import ALIAS_NAMES
from confscreen.ingest.results.columns import names
from confscreen.ingest.results.records import Records
from confscreen.tables.table import Table, name_key

VALUE, POLICY_ID, WORDING = "value", "policy_id", "wording"
CONTEXT, CLUSTER, ERROR, TIME = "context", "cluster", "error", "time"
DECISION_FIELDS = ("abstain", "p_correct", VALUE)
POLICY_FIELDS = ("abstain", VALUE, POLICY_ID, WORDING, "reason", "risk")
# Those that confscreen writes, in their order. Columns of its input follow.
OWN_COLUMNS = (
    *("id", "question", FIELD, "answer", "abstain", "p_correct", VALUE, "reason", "reply", "risk"),
    *(POLICY_ID, WORDING, ERROR, "options", CONTEXT, CLUSTER, "correct"),
)
SIGNATURE = ("id", "question", "answer", "reply", *DECISION_FIELDS, *POLICY_FIELDS, ERROR)
# What a user may add to such a file, and have it read with no option.
GROUP_KEYS = set(map(name_key, (*names.MODEL_NAMES, *names.CONDITION_NAMES)))
VERDICT_KEYS = set(map(name_key, (*names.CORRECT_NAMES[0], *names.WRONG_NAMES)))
GOLD_KEYS = set(map(name_key, (*ALIAS_NAMES, *names.SINGLE_GOLD_NAMES[0])))


def holds_decisions(table: Table) -> bool:
    """Other tables have a `policy_id` too, but not beside these."""
    found = sum(bool(table.matches(name)) for name in (POLICY_ID, *DECISION_FIELDS))
    return found >= len(DECISION_FIELDS)


def wording_column(table: Table) -> str | None:
    """Its hashes tell items apart as their study would, also by a passage that the table lacks."""
    return table.find(WORDING) if holds_decisions(table) else None


def decision_records(table: Table) -> Records:
    known: dict[str, object] = {"answer": table.find("answer"), "abstained": ()}
    return Records(table, known, hidden=tuple(table.matches(*POLICY_FIELDS)))


def is_own_output(table: Table) -> bool:
    return table.columns.keys() >= set(SIGNATURE)


def own_output_records(table: Table) -> Records:
    """The columns that came with the questions have no role, whatever they are called or hold."""
    keys = {*GROUP_KEYS, *VERDICT_KEYS, *GOLD_KEYS, *map(name_key, ("p_correct", "options"))}
    hidden = [c for c in table.columns if "." in c or not (name_key(c) in keys or names.says_correct(c))]
    known = {
        "item": ("id",),
        "question": "question",
        "answer": "answer",
        "reply": "reply",
        "abstained": (ERROR,),
        "context": tuple(table.matches(CONTEXT)),
        "cluster": table.find(CLUSTER),
        "repeats": "pool",
    }
    return Records(table, known, hidden=tuple(hidden))


def would_be_misread(column: str, *, fields: bool) -> bool:
    """Whether an input's column needs another name. An earlier verdict, say, is not of the new answers."""
    key = name_key(column)
    is_ours = key in map(name_key, OWN_COLUMNS)
    is_whole_gold = fields and key in GOLD_KEYS  # and each row holds one field
    return is_ours or is_whole_gold or key in GROUP_KEYS | VERDICT_KEYS or names.says_correct(column)
