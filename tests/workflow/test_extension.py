"""A signal, a grader and an engine are each one new module and one line, as docs/architecture.md says."""

from support.studies import Study, package_copy

from confscreen.core.trials_file import read_trials

SIGNAL = """
from confscreen.core.units import SCORE
from confscreen.signals.definition import Definition, Method

LENGTH = Definition(
    name="length",
    column="reply_length",
    meaning="the reply's length",
    needs=frozenset(),
    method=lambda probe: Method(SCORE, "counted", "characters", "after the answer"),
    compute=lambda attempt: len(attempt.replies.first.text),
    lower_is_surer=True,
)
"""
GRADER = """
from confscreen.grading.protocol import Grade

def by_initial(answer, gold):
    return Grade(answer[0] == gold.aliases[0][0])
"""
ENGINE = """
import json
from confscreen.core.replies import Reply
from confscreen.inference.model_card import ModelCard

SOURCES, TAKES_MESSAGES, USES_CORES = ("path",), True, False

class Parrot:
    def generate(self, requests, on_work):
        for request in requests:
            yield request, Reply(json.loads(request.prompt)[-1]["content"].removeprefix("Say "), "stop")

    def close(self):
        pass

def card(model, *, fetch):
    return ModelCard("0" * 64)

def can_weigh(model, choices):
    return False

def start(model, card, threads):
    return Parrot()
"""


def test_a_study_runs_with_a_new_signal_grader_and_engine(tmp_path):
    package, process = package_copy(tmp_path)
    for module, code, table, start, line in [
        ("signals/length", SIGNAL, "signals/registry", "SIGNALS = (", '"confscreen.signals.length:LENGTH",'),
        (
            "grading/initial",
            GRADER,
            "grading/graders",
            "GRADERS = {",
            '"initial": "confscreen.grading.initial:by_initial",',
        ),
        (
            "inference/parrot",
            ENGINE,
            "inference/engines",
            "ENGINES = {",
            '"parrot": "confscreen.inference.parrot",',
        ),
    ]:
        (package / f"{module}.py").write_text(code)
        registry = package / f"{table}.py"
        registry.write_text(registry.read_text().replace(start, f"{start}\n    {line}"))
    # Only the new grader finds the short replies right, and the long ones wrong.
    items = [
        {
            "id": n,
            "question": f"Say {'Lyon' if n % 2 else 'Cusco City'} {'o' * (n % 3)}x{n:02}",
            "aliases": ["Lima"],
            "topic": "geo",
        }
        for n in range(80)
    ]
    study = Study(
        tmp_path / "study",
        items,
        models={"bird": {"path": "none", "engine": "parrot"}},
        conditions=["short_answer"],
    )
    study.config["items"]["grading"] = "initial"
    study.run(**process)

    (row,) = [row for row in study.table("summary.csv") if row["signal"] == "length"]
    assert (row["n"], row["accuracy"], row["auroc2"], row["verdict"]) == ("80", "0.5", "1.0", "interpret")
    trials = read_trials(study.cell("bird", "short_answer") / "trials.parquet").table
    assert (trials["reply_length"][0].as_py(), trials["topic"][0].as_py()) == (len("Cusco City x00"), "geo")
    assert "the reply&#39;s length" in (study.folder / "results/report.html").read_text()
