"""The published files of benchmarks: fetching them, and the layouts that are theirs alone."""

import ast
import csv
import io
from dataclasses import replace
from pathlib import Path

from confscreen.config.benchmarks import BENCHMARKS, Benchmark
from confscreen.errors import NotDownloadedError, UserError
from confscreen.tables.file_bytes import check_rows, open_source
from confscreen.tables.table import Table


def benchmark_path(benchmark: Benchmark, *, offline: bool = False) -> Path:
    """The file is downloaded once, into the Hub's cache."""
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(
            benchmark.repository,
            benchmark.file,
            repo_type="dataset",
            revision=benchmark.revision,
            local_files_only=offline,
        )
    except Exception as error:  # the Hub's client lets through the errors of whichever HTTP library it uses
        raise (NotDownloadedError if offline else UserError)(
            f"{benchmark.title} could not be downloaded from the Hugging Face Hub ({type(error).__name__}). "
            f"Check the connection, or fetch {benchmark.file} of {benchmark.repository} and give it as the "
            "items' path."
        ) from error
    return Path(path)


def repeats_questions(table: Table) -> bool:
    """Whether it is a published file whose repeats are not the user's to mend."""
    return any(b.repeats_in and table.columns.keys() >= set(b.repeats_in) for b in BENCHMARKS.values())


def with_metadata(table: Table) -> Table:
    """SimpleQA prints a Python dict in its column `metadata`. Each of its fields becomes a column."""
    if table.columns.keys() != {"metadata", "problem", "answer"}:
        return table
    try:
        fields = [ast.literal_eval(text or "None") for text in table.texts("metadata")]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return table
    return replace(table, columns=table.columns | {"metadata": fields}).unnested()


def headerless_mmlu(path: Path | str) -> Table | None:
    """MMLU's original CSV, whose rows are a question, four options and a letter, in the Hub's layout."""
    if not str(path).lower().endswith((".csv", ".csv.gz")):
        return None
    source = open_source(path)
    text = source.text()
    numbered = next(filter(None, (_mmlu_rows(text, separator) for separator in ",;\t")), None)
    if not numbered:
        return None
    rows = numbered.values()
    check_rows(source.name, len(rows))
    subject = source.stem.removesuffix("_test").removesuffix("_val").removesuffix("_dev")
    columns = {
        "question": [row[0] for row in rows],
        "subject": [subject] * len(rows),
        "choices": [row[1:5] for row in rows],
        "answer": [row[5] for row in rows],
    }
    return Table(source.name, columns, list(numbered))


def _mmlu_rows(text: str, separator: str) -> dict[int, list[str]]:
    """By row number. Empty unless every row fits."""
    rows = {}
    try:
        for number, cells in enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator), 1):
            row = [cell.strip() for cell in cells]
            if any(row):
                if len(row) < 6 or any(row[6:]) or row[5].upper() not in ("A", "B", "C", "D"):
                    return {}
                rows[number] = row
    except csv.Error:  # the reader of other tables says what is wrong
        return {}
    return rows
