"""Finding a file's records, in a known format or in any layout of a table."""

from confscreen.config.items_and_imports import Roles
from confscreen.errors import UserError
from confscreen.ingest.results.columns.names import KNOWN_NAMES
from confscreen.ingest.results.columns.policy_decisions import POLICY_FIELDS, holds_decisions
from confscreen.ingest.results.harnesses.hle import hle_records, is_judged_by_hle
from confscreen.ingest.results.harnesses.inspect_ai import archive_records, inspect_records, is_inspect_log
from confscreen.ingest.results.harnesses.lm_eval import is_lm_eval_log, lm_eval_records
from confscreen.ingest.results.harnesses.promptfoo import is_promptfoo_log, promptfoo_records
from confscreen.ingest.results.nested_records import one_row_a_trial
from confscreen.ingest.results.records import Records
from confscreen.ingest.results.wide_tables import wide_records
from confscreen.tables.file_bytes import Source
from confscreen.tables.formats import parse_table
from confscreen.tables.table import Table

LOG_FIELDS = ("epoch", "scores", "provider", "success", "vars", "resps")


class RecordFinder:
    """It parses the file once, however many readings are tried."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._tables: dict[tuple[str | None, str | None], Table] = {}

    def find(self, given: Roles) -> Records:
        source = self.source
        named = [name.partition("=")[0] for names in given.columns().values() for name in names]
        try:
            if records := archive_records(source, given):
                return records
        except (AttributeError, KeyError, TypeError) as error:
            raise _unfamiliar(source, error) from error
        if (key := (given.sheet, given.records)) not in self._tables:
            expected = (*KNOWN_NAMES, *LOG_FIELDS, *named)
            self._tables[key] = parse_table(source, expected, sheet=given.sheet, records=given.records)
        table = self._tables[key]
        try:
            if is_inspect_log(table):
                return inspect_records(table, given)
            if is_lm_eval_log(table):
                return lm_eval_records(source, table, given)
            if is_promptfoo_log(table):
                return promptfoo_records(table, given)
        except UserError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise _unfamiliar(source, error) from error
        return _table_records(table, given)


def _table_records(table: Table, given: Roles) -> Records:
    if {"results", "configs", "n-shot"} <= {*table.columns, *table.context}:
        raise UserError(
            f"{table.name} holds lm-evaluation-harness's totals, and no confidence. "
            "Give the samples_*.jsonl file that --log_samples writes."
        )
    if not table:
        raise UserError(f"{table.name} has no rows. Give it a header, and a row for each answer.")
    table = one_row_a_trial(table.unnested(), given)
    if is_judged_by_hle(table):
        return hle_records(table)
    if holds_decisions(table):
        known: dict[str, object] = {"answer": table.find("answer"), "abstained": ()}
        return Records(table, known, hidden=tuple(table.matches(*POLICY_FIELDS)))
    if {"cluster", "decided_by"} <= table.columns.keys():  # our own trials
        known = {"correct": "correct", "item": ("item_id",), "gold": ("aliases",), "repeats": "pool"}
        return Records(table, known)
    return wide_records(table, given) or Records(table)


def _unfamiliar(source: Source, error: Exception) -> UserError:
    return UserError(
        f"{source.name} is a harness's log, but not laid out as expected ({error!r:.80}). "
        "Export its samples as a table with the columns correct and confidence."
    )
