"""The judged predictions of Humanity's Last Exam, as its `run_judge_results.py` writes them."""

from confscreen.ingest.results.records import Records
from confscreen.tables.table import Table

JUDGED = "judge_response."


def is_judged_by_hle(table: Table) -> bool:
    return {JUDGED + field for field in ("correct", "confidence", "model_answer")} <= table.columns.keys()


def hle_records(table: Table) -> Records:
    """The judge copies the model's confidence from its reply, and writes 100 where there is none."""
    known = {
        "correct": JUDGED + "correct",
        "confidence": (JUDGED + "confidence",),
        "answer": JUDGED + "model_answer",
    }
    gold = tuple(table.matches(JUDGED + "correct_answer"))
    return Records(table, known | {"gold": gold}, remark="Humanity's Last Exam")
