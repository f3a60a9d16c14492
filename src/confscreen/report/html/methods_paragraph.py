"""The report's provenance, and a methods paragraph that states only what the study did."""

import platform
from collections.abc import Iterable, Sequence
from importlib import import_module
from math import isnan

from confscreen import __version__
from confscreen.analysis.results import SignalResult
from confscreen.config.settings import Settings
from confscreen.stats.screen.settling import EARLY_ALPHA, SETTLED
from confscreen.stats.terms import Protocol

PAPERS = {Protocol.PORTABLE: "arXiv:2604.17714", Protocol.SATURATION: "arXiv:2604.22215, Appendix A"}


def versions() -> dict[str, str]:
    libraries = {name: import_module(name).__version__ for name in ("numpy", "scipy", "pyarrow")}
    return {"confscreen": __version__, "Python": platform.python_version(), **libraries}


def methods_paragraph(results: Sequence[SignalResult], settings: Settings) -> str:
    sentences = []
    if asked := [result for result in results if result.account]:
        accounts = [result.account for result in results if result.account]
        engines = (
            f"{e.get('name', 'an unnamed engine')} {e.get('version') or ''}".strip()
            for made in accounts
            for e in made.engines
        )
        limits = (f"{limit:,}" for limit in sorted(made.max_tokens for made in accounts))
        sizes = {(r.cell.benchmark, *r.cell.group.items()): r.all_trials.n_planned for r in asked}
        in_steps = any(r.cell.step for r in asked)
        grouped = any(r.cell.group for r in asked)
        sentences += [
            f"We put {'up to ' if in_steps else ''}{sum(sizes.values()):,} questions from "
            f"{_listed(r.cell.benchmark for r in asked)} to "
            f"{_listed(r.cell.model for r in asked)}, "
            f"{'screening apart' if grouped else 'using the probes'} "
            f"{_listed(r.cell.condition for r in asked)}.",
            f"Answers were decoded greedily ({_listed(engines)}), with "
            f"limits of {_listed(limits)} new tokens.",
            "Answers and confidence were read from the replies by rule, and "
            "answers were graded against accepted aliases.",
        ]
        if in_steps:
            sentences.append(
                "Questions were asked in planned steps of a seeded order. A cell stopped once each of its "
                f"verdicts had a predictive probability of {SETTLED} or more, and further questions were not "
                "expected to widen the best promise. Before the last step, a signal passed only at a level "
                f"of {EARLY_ALPHA} divided among the early steps. Intervals are not adjusted for stopping."
            )
        corrected = {
            (r.cell.model, r.cell.condition): r.all_trials.numbers("overridden").sum() for r in asked
        }
        if count := int(sum(corrected.values())):
            sentences.append(f"We corrected the reading of {count:,} trials.")
    for judge in {result.cell.judge.source for result in results if result.cell.judge}:
        sentences.append(
            f"Answers that the rules could not settle were judged by {judge}, which was given the question, "
            "the accepted answers and the answer, but no confidence."
        )
    if imported := {result.cell.model for result in results if not result.account}:
        sentences.append(
            f"Existing results were imported for {len(imported):,} model{'s' if len(imported) > 1 else ''}."
        )
    default_cut = "their median" if settings.protocol is Protocol.PORTABLE else "0.50"
    methods = {result.screen.auroc2.method for result in results}
    repeated = any(result.screen.n_items < result.screen.n for result in results)
    moved = any(not isnan(result.screen.passing_cut) for result in results)
    sentences += [
        f"Each signal was screened with confscreen {__version__} under "
        f"the {settings.protocol} validity rules "
        f"(Cacioli, 2026; {PAPERS[settings.protocol]}), leaving out "
        "trials without a graded answer or a value.",
        f"Graded ratings were cut at {default_cut if settings.cut is None else format(settings.cut, 'g')}, "
        "and scores without a fixed scale at their median.",
        "AUROC2 intervals are 95% percentile intervals from "
        f"{settings.resamples:,} bootstrap resamples of {'items' if repeated else 'trials'} "
        f"(seed {settings.seed})"
        + (", or DeLong's for signals with thousands of distinct values." if "DeLong" in methods else "."),
        "AUROC2 was tested against 0.5 by permutation, one-sided at 0.025 in each direction"
        + (", with counts divided by the design effect where items repeat" if repeated else "")
        + ".",
        "A signal was stopped if it was Invalid, inverted or uninformative, "
        "and its calibration and selective-prediction "
        + (
            "metrics are shown only to demonstrate the failure."
            if settings.show_withheld
            else "metrics were withheld."
        ),
    ]
    if held_out := [result.signal.name for result in results if result.signal.held_out]:
        sentences.append(
            f"Signals that were fitted or picked ({_listed(held_out)}) were learnt on a seeded part of the "
            "questions, and are reported on the other part alone."
        )
    if moved:
        sentences.append(
            "An informative signal that failed at its median was passed if another cut left no index past "
            "its threshold."
        )
    return " ".join(sentences)


def _listed(names: Iterable[str]) -> str:
    *others, last = list(dict.fromkeys(names)) or [""]
    return f"{', '.join(others)} and {last}" if others else last
