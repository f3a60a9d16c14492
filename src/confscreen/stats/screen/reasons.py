"""The screen's findings in words: reasons, response style and next step."""

from dataclasses import dataclass
from math import exp

from confscreen.stats.counts import Counts
from confscreen.stats.intervals import Z95
from confscreen.stats.metrics.auroc import Auroc
from confscreen.stats.screen.indices import MIDPOINT, median
from confscreen.stats.screen.rules import (
    ALPHA,
    MIN_CELL,
    MIN_CLASS,
    MIN_ITEMS,
    USEFUL_AUROC,
    Judged,
    cut_and_judge,
)
from confscreen.stats.screen.verdict import Ruling
from confscreen.stats.terms import Evidence, Kind, Protocol, Tier, Verdict, often_missing
from confscreen.stats.threshold_labels import Wording

_WEAK_AUROC = 0.6
_NEAR_CHANCE = 0.52  # from a lower end under this, the bootstrap's may well reach chance
_THRESHOLDS = {"L": "≥ 0.95", "Fp": "≥ 0.50", "RBS": "> 0"}


@dataclass(frozen=True)
class Case:
    """What was found about one signal."""

    counts: Counts
    kind: Kind
    protocol: Protocol
    cut: float
    ruling: Ruling
    auroc: Auroc
    unread: int  # attempted trials that were left out
    wording: Wording

    @property
    def judged(self) -> Judged:
        return self.ruling.judged

    @property
    def evidence(self) -> Evidence:
        return self.ruling.evidence

    @property
    def verdict(self) -> Verdict:
        return self.ruling.verdict

    @property
    def often_unread(self) -> bool:
        return self.unread > 0 and often_missing(self.unread, self.counts.n + self.unread)

    @property
    def flagged(self) -> list[str]:
        """The indices clearly past their thresholds or, failing that, merely past."""
        clearly = [name for name, met in self.judged.clearly_past.items() if met]
        return clearly or [name for name, met in self.judged.past.items() if met]

    @property
    def too_few(self) -> bool:
        return min(self.counts.items_by_class) < MIN_CLASS


def tier_reason(case: Case) -> str:
    """The step of the rule set that gave the tier, and the TRIN warning."""
    judged, table, n = case.judged, case.judged.table, case.counts.n
    if not n:
        return "No trials."
    if judged.one_sided:
        return f"Degenerate: {table.larger_side} of {n} answers (over 95%) are {table.direction}."
    if judged.few_values:
        return f"Degenerate: a graded signal needs 3 distinct values, and this has {len(case.counts.values)}."
    if judged.small_cell:
        small = [f"{cell} = {getattr(table, cell)}" for cell in "abcd" if getattr(table, cell) < MIN_CELL]
        text = f"Each cell needs {MIN_CELL} trials, but {', '.join(small)}."
    elif case.flagged:
        degree = "Clearly past threshold" if judged.tier == Tier.INVALID else "Past threshold, not clearly"
        indices = {name: getattr(table, name) for name in case.flagged}
        parts = [
            f"{name} = {value:.3f} [{low:.3f}, {high:.3f}] {_THRESHOLDS[name]}"
            for name, (value, low, high) in indices.items()
        ]
        text = f"{degree}: {'; '.join(parts)}."
    else:
        text = "No index is past its threshold."
    if 20 * table.larger_side >= 19 * n:
        text += f" Warning: TRIN ≥ 0.95, nearly all answers are {table.direction}."
    if case.counts.repeats:
        text += " The published rules take every trial as independent, although items repeat here."
    return text


def reason(case: Case) -> str:
    """Why the verdict is what it is, for a reader who knows none of the indices."""
    counts = case.counts
    if not counts.n:
        return "No trial has both a graded answer and a confidence, so there is nothing to screen."
    sentences = [_findings(case)]
    if case.often_unread and case.verdict == Verdict.CAUTION:
        sentences.append(
            f"Only {counts.n:,} of {counts.n + case.unread:,} trials could be read, and the rest may differ, "
            "so the verdict can be no better than caution."
        )
    if counts.repeats:
        unit = case.wording.unit
        sentences.append(
            f"The {counts.n:,} trials come from {_items(counts.n_items, unit)}, "
            f"so the {unit} is taken as the unit."
        )
    return " ".join(sentences)


def _findings(case: Case) -> str:
    counts, ruling = case.counts, case.ruling
    if counts.n_items < MIN_ITEMS:
        return f"With {_items(counts.n_items)}, there are too few to screen; that takes {MIN_ITEMS}."
    if len(counts.values) == 1:
        binary = case.kind == Kind.BINARY
        stated = case.judged.table.direction if binary else f"{case.wording.stated(counts.values[0]):g}"
        return f"Confidence is {stated} on every answer ({counts.n:,}), so it cannot tell right from wrong."
    if ruling.moved_cut:
        high, _ = case.wording.sides(ruling.other_cut, counts.values)
        return (
            f"{_ranking(case)}.{_weakness(case)} The median is a poor cut here: {_fault(case)}. "
            f"With the cut at {high}, no index is past its threshold."
        )
    if case.judged.tier == Tier.INVALID and case.evidence in (Evidence.INFORMATIVE, Evidence.INCONCLUSIVE):
        return f"The signal fails the validity rules: {_fault(case)}. {_ranking(case)}."
    if case.evidence == Evidence.INFORMATIVE and case.flagged:
        return f"{_ranking(case)}. But {_fault(case)}."
    return f"{_ranking(case)}.{_weakness(case)}"


def _weakness(case: Case) -> str:
    """Why a signal passes although it may be too weak to use. No resample enters, so no seed does."""
    value, reach = case.ruling.auroc2, Z95 * case.ruling.error
    if case.verdict != Verdict.INTERPRET or value == 1:
        return ""
    # On the logit scale the lower end reaches further down, as the bootstrap's does in a small sample.
    odds = value / (1 - value) * exp(-reach / (value * (1 - value)))
    low = min(value - reach, odds / (1 + odds))
    if low >= USEFUL_AUROC:
        return ""
    subject = "The signal is weak" if value < _WEAK_AUROC or low < _NEAR_CHANCE else "The signal may be weak"
    p = "p < 0.001" if case.ruling.p < 0.001 else f"p = {case.ruling.p:.3g}"
    return (
        f" {subject}: the true AUROC2 may be under {USEFUL_AUROC}, too little to use. It passed because "
        f"chance would rarely rank the answers this well ({p}), and these items do not rule out a useful "
        "signal."
    )


def _items(n: int, unit: str = "item") -> str:
    return f"{n:,} {unit}{'' if n == 1 else 's'}"


def style(case: Case) -> str | None:
    counts, judged = case.counts, case.judged
    if not counts.n or case.ruling.moved_cut:
        return None
    if case.evidence == Evidence.INVERTED:
        return "inverted"
    # A median calls the lowest confidence "high" if most answers have it, and half of any signal "low".
    high_is_confident = case.kind == Kind.BINARY or (case.kind != Kind.SCORE and case.cut >= MIDPOINT)
    if judged.past["L"] and high_is_confident:
        return "blanket confidence"
    if judged.past["Fp"] and judged.table.direction == "low":
        return "blanket withdrawal"
    return "near-constant" if 20 * counts.total.max() >= 19 * counts.n else None


def next_step(case: Case, items_needed: int | None) -> str | None:
    counts = case.counts
    if case.verdict == Verdict.INTERPRET:
        return None
    if not counts.n:
        return "Check that the replies hold both an answer and a confidence."
    if case.often_unread and (case.verdict == Verdict.CAUTION or case.too_few):
        return (
            f"Before adding items, find out why {case.unread:,} of {counts.n + case.unread:,} trials lack an "
            "answer or a confidence. Another way of asking may get both."
        )
    if other_cut := _passing_cut(case):
        return other_cut
    if items_needed is not None:
        return (
            f"About {items_needed:,} more {case.wording.unit}s would settle it, if the pattern so far holds."
        )
    if case.too_few and counts.n_items >= MIN_ITEMS and case.verdict == Verdict.CAUTION:
        if counts.items_by_class[1] < MIN_CLASS:
            return "Add harder items, so that some answers are wrong."
        return "Check the grading, or add easier items, so that some answers are right."
    if counts.n_items < MIN_ITEMS:
        return f"Add items: the screen needs {MIN_ITEMS}, with {MIN_CLASS} right and {MIN_CLASS} wrong."
    if case.evidence == Evidence.INVERTED:
        surer = "lower" if case.wording.lower_is_surer else "higher"
        return f"Check that {surer} values mean more confident. If they do, try another signal."
    return "Try another way of asking for confidence, or another signal such as the answer's log-probability."


def _ranking(case: Case) -> str:
    counts, auroc = case.counts, case.auroc
    if case.too_few:
        right, wrong = counts.items_by_class
        if counts.repeats:
            sizes = f"With right answers on {_items(right)} and wrong ones on {wrong:,}, there are too few"
        else:
            sizes = f"With {right:,} right and {wrong:,} wrong, there are too few answers"
        return f"{sizes} to test whether confidence tells them apart; that takes {MIN_CLASS} of each"
    numbers = f"AUROC2 {auroc.value:.2f}, 95% interval {auroc.low:.2f} to {auroc.high:.2f}; chance is 0.50"
    return {
        Evidence.INFORMATIVE: f"Right answers tend to get more confidence than wrong ones ({numbers})",
        Evidence.INVERTED: f"Wrong answers tend to get more confidence than right ones ({numbers})",
        Evidence.UNINFORMATIVE: (
            f"Confidence tells right from wrong too weakly to use, if at all ({numbers}, "
            f"and useful starts at {USEFUL_AUROC})"
        ),
        Evidence.INCONCLUSIVE: (
            f"These {counts.n:,} answers do not show whether confidence tells right from wrong ({numbers}; "
            f"p = {case.ruling.p:.3g}, and the test asks for under {ALPHA})"
        ),
    }[case.evidence]


def _fault(case: Case) -> str:
    counts, table = case.counts, case.judged.table
    high, low = "high confidence", "low confidence"
    if case.kind != Kind.BINARY:
        above, below = case.wording.sides(case.cut, counts.values)
        high, low = f"{high} ({above})", f"{low} ({below})"
    if case.judged.one_sided:
        side = high if table.direction == "high" else low
        return f"{int(table.larger_side):,} of {counts.n:,} answers come with {side}"
    if case.judged.few_values:
        return "it takes only two values, where a graded signal needs three"
    return {
        "L": f"{int(table.b):,} of {counts.n_wrong:,} wrong answers come with {high}",
        "Fp": f"{int(table.c):,} of {counts.n_right:,} right answers come with {low}",
        "RBS": (
            f"{low} is commoner on right answers ({int(table.c):,} of {counts.n_right:,}) "
            f"than on wrong ones ({int(table.d):,} of {counts.n_wrong:,})"
        ),
    }[case.flagged[0]]


def _passing_cut(case: Case) -> str | None:
    """Only cuts that could have been named in advance are offered; among all cuts, one often passes."""
    if case.kind == Kind.BINARY or case.evidence != Evidence.INFORMATIVE:
        return None
    counts = case.counts
    middle = median(counts)
    cuts = {"the median": middle}
    if case.kind != Kind.SCORE:
        cuts["the middle of the scale"] = MIDPOINT
    if middle == counts.values[0]:  # the median then leaves nothing low
        cuts["the first value past the median"] = float(counts.values[1])
    for name, cut in cuts.items():
        judged = cut_and_judge(counts, case.kind, case.protocol, cut)
        if judged.verdict(case.evidence, counts.n_items, often_unread=case.often_unread) == Verdict.INTERPRET:
            label = case.wording.label(cut, counts.values)
            return f"The signal passes with the cut at {name}, {label}. Report both cuts."
    return None
