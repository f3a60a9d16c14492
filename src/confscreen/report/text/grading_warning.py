"""What errors of grading could do to a verdict, in words and as columns."""

from confscreen.analysis.results import SignalResult
from confscreen.core.json_and_csv import Row
from confscreen.report.text.numbers import number, percent


def grading_columns(result: SignalResult) -> Row:
    regrading = result.regrading
    by_rules = regrading and regrading.by_rules
    return {
        "n_doubtful": regrading and regrading.doubtful,
        "survives_regrading": regrading and not regrading.other_verdicts(result.screen.verdict),
        "verdict_by_rules": by_rules and by_rules.verdict,
        "auroc2_by_rules": by_rules and by_rules.auroc2,
        "accuracy_by_rules": by_rules and by_rules.accuracy,
    }


def grading_warning(result: SignalResult) -> str | None:
    """None where the verdict does not depend on the doubtful grades or on the judge."""
    regrading, verdict = result.regrading, result.screen.verdict
    if regrading is None:
        return None
    sentences = []
    if others := regrading.other_verdicts(verdict):
        sentences.append(
            f"The verdict could be {' or '.join(others)} if doubtful grades went the other way "
            f"({regrading.doubtful:,} of {result.screen.n:,})."
        )
    if (by_rules := regrading.by_rules) and by_rules.verdict is not verdict:
        sentences.append(
            f"It rests on the judge. By rules alone it is {by_rules.verdict}, "
            f"with accuracy {percent(by_rules.accuracy, 0)} and AUROC2 {number(by_rules.auroc2, 2)}."
        )
    return " ".join(sentences) or None
