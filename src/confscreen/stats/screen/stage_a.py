"""Stage A: can this confidence signal be interpreted at all?"""

from dataclasses import dataclass
from math import nan

from confscreen.stats.counts import Bools, Counts, Floats, Ints, Seed, ratio
from confscreen.stats.metrics.auroc import Auroc, auroc2_of
from confscreen.stats.screen import reasons
from confscreen.stats.screen.indices import MIDPOINT, fixed_cut, indices, median
from confscreen.stats.screen.items_needed import items_needed
from confscreen.stats.screen.rules import cut_and_judge
from confscreen.stats.screen.verdict import rule_on
from confscreen.stats.terms import Estimate, Evidence, Kind, Protocol, Tier, Verdict, often_unread
from confscreen.stats.threshold_labels import AS_GIVEN, Wording


@dataclass(frozen=True)
class ScreenResult:
    """The screen of one signal. A number that is undefined is NaN."""

    n: int
    n_items: int  # fewer than `n` where items repeat
    n_correct: int
    n_incorrect: int
    accuracy: float
    protocol: Protocol  # the rule set behind `cut`, the table, the indices, `tier` and `verdict`
    cut: float  # from here up is high confidence (down, where lower is surer); NaN for a binary signal
    passing_cut: float  # where the median fails, the cut that the verdict rests on instead; else NaN
    a: int  # high and right
    b: int  # high and wrong
    c: int  # low and right
    d: int  # low and wrong
    L: Estimate  # share of wrong answers with high confidence
    Fp: Estimate  # share of right answers with low confidence
    RBS: Estimate  # Fp − (1 − L); above 0, confidence points the wrong way
    r: Estimate  # correlation of high confidence with correctness
    r_p: float  # two-sided
    TRIN: float  # share of answers on the commoner side of the cut
    TRIN_direction: str | None  # that side: "high", "low" or "balanced"; None without trials
    tier: Tier
    tier_reason: str
    tier_portable: Tier
    tier_saturation: Tier
    auroc2: Auroc
    evidence: Evidence
    evidence_p: float  # one-sided, on the side of .5 where AUROC2 lies
    verdict: Verdict
    reason: str
    style: str | None  # "inverted", "blanket confidence", "blanket withdrawal" or "near-constant"
    next_step: str | None
    items_needed: int | None  # about how many more items would settle a `caution`
    missing: int = 0  # trials left out before the screen
    not_attempted: int = 0  # those of them in which the model declined to answer


def screen(
    correct: Bools,
    confidence: Floats,
    item: Ints | None = None,
    *,
    kind: Kind,
    protocol: Protocol = Protocol.PORTABLE,
    cut: float | None = None,
    auroc: Auroc | None = None,
    missing: int = 0,
    not_attempted: int = 0,
    wording: Wording = AS_GIVEN,
    n_resamples: int = 10_000,
    rng: Seed = 42,
) -> ScreenResult:
    """Indices, both tiers, evidence and verdict.

    `cut` replaces both rule sets' own cuts of a graded signal. `auroc` passes in one already computed.
    `missing` counts the trials that were left out, `not_attempted` among them. Trials with the same number in
    `item` are one item. `n_resamples` and `rng` reach only AUROC2's interval.
    """
    counts = Counts.of(correct, confidence, item)
    if auroc is None:
        auroc = auroc2_of(counts, n_resamples=n_resamples, rng=rng)
    unread = often_unread(counts.n, missing, not_attempted)
    ruling = rule_on(counts, kind, protocol, cut, often_unread=unread)
    judged, table = ruling.judged, ruling.judged.table
    by_rules = {r: judged if r == protocol else cut_and_judge(counts, kind, r, cut) for r in Protocol}
    a, b, c, d = int(table.a), int(table.b), int(table.c), int(table.d)
    is_open = ruling.verdict == Verdict.CAUTION and not unread
    needed = items_needed(counts, ruling, kind, protocol, missing) if is_open else None
    fixed = fixed_cut(kind, protocol, cut)
    used_cut = nan if kind == Kind.BINARY else median(counts) if fixed is None else float(fixed)
    index = indices(counts, table, MIDPOINT if kind == Kind.BINARY else used_cut)
    case = reasons.Case(counts, kind, protocol, used_cut, ruling, auroc, missing - not_attempted, wording)
    return ScreenResult(
        n=counts.n,
        n_items=counts.n_items,
        n_correct=a + c,
        n_incorrect=b + d,
        accuracy=float(ratio(a + c, counts.n)),
        protocol=Protocol(protocol),
        cut=wording.turned(used_cut),
        passing_cut=wording.turned(ruling.other_cut) if ruling.moved_cut else nan,
        a=a,
        b=b,
        c=c,
        d=d,
        L=index.L,
        Fp=index.Fp,
        RBS=index.RBS,
        r=index.r,
        r_p=index.r_p,
        TRIN=float(ratio(table.larger_side, counts.n)),
        TRIN_direction=table.direction if counts.n else None,
        tier=Tier(judged.tier.item()),
        tier_reason=reasons.tier_reason(case),
        tier_portable=Tier(by_rules[Protocol.PORTABLE].tier.item()),
        tier_saturation=Tier(by_rules[Protocol.SATURATION].tier.item()),
        auroc2=auroc,
        evidence=ruling.evidence,
        evidence_p=ruling.p,
        verdict=ruling.verdict,
        reason=reasons.reason(case),
        style=reasons.style(case),
        next_step=reasons.next_step(case, needed),
        items_needed=needed,
        missing=missing,
        not_attempted=not_attempted,
    )
