import pytest

from confscreen.config.bundled_files import ROOT
from confscreen.core.code_hash import PACKAGE, files_behind


def behind(script):
    return {str(path.relative_to(PACKAGE)) for path in files_behind(ROOT / "scripts" / f"{script}.py")}


@pytest.mark.parametrize(
    ("script", "file"),
    [
        (
            "collect_replies",
            "inference/llama/scheduler.py",
        ),  # through a lazy table and an import in a function
        ("collect_replies", "core/items.py"),
        ("parse_replies", "signals/sampling.py"),
        ("parse_replies", "grading/text/grader.py"),
        ("draw_figures", "report/figures/panel_plots.py"),  # from a package, import a module
        ("draw_figures", "analysis/results.py"),
        ("write_report", "report/html/templates/report.css"),
    ],
)
def test_a_rules_hash_covers_what_it_uses(script, file):
    assert file in behind(script)


@pytest.mark.parametrize("script", ["prepare_model", "collect_shard", "collect_replies"])
def test_inference_depends_on_no_reader_grader_or_statistic(script):
    folders = {file.partition("/")[0] for file in behind(script)}
    assert not folders & {"tables", "ingest", "reading", "grading", "signals", "analysis", "report"}
