"""Would the rest of a study's items change a verdict?"""

from dataclasses import dataclass

import numpy as np

from confscreen.stats.counts import Counts, Seed
from confscreen.stats.screen.indices import fixed_cut
from confscreen.stats.screen.verdict import Ruling, rough_verdicts, rule_on
from confscreen.stats.terms import MAX_MISSING, Kind, Protocol, Verdict, often_unread

DRAWS = 400
LEVELS = 40
UNSEEN = 0.25  # trials, credited to each kind of outcome that these may not have met
SETTLED = 0.95  # the chance that the whole study gives the same verdict
EARLY_ALPHA = 0.005  # for `interpret` at all the early steps together, beside the last one's usual level


@dataclass(frozen=True)
class Foreseen:
    now: Ruling
    chances: dict[Verdict, float]  # of each verdict, once all the items are in

    def is_settled(self, early_steps: int) -> bool:
        """An early `interpret` pays for the repeated test: noise gets one in at most 0.5% of runs."""
        if self.now.verdict is Verdict.INTERPRET and not self.now.p < EARLY_ALPHA / early_steps:
            return False
        return self.chances[self.now.verdict] >= SETTLED


def foresee(
    counts: Counts, unread: int, growth: float, kind: Kind, protocol: Protocol, cut: float | None, rng: Seed
) -> Foreseen:
    """Completes the trials to `growth` times as many, from a Dirichlet posterior, and screens each result."""
    now = rule_on(counts, kind, protocol, cut, often_unread=often_unread(counts.n, unread, 0), rough_p=True)
    if not counts.n + unread:
        return Foreseen(now, dict.fromkeys(Verdict, 1 / len(Verdict)))
    coarse, generator = counts.coarse(LEVELS, keep=fixed_cut(kind, protocol, cut)), np.random.default_rng(rng)
    # A value below all that were seen, and one above: a hundred answers at 95% do not rule out one at 20%.
    values = np.r_[-np.inf, coarse.values, np.inf]
    seen = np.r_[0, coarse.right, 0, 0, coarse.wrong, 0, unread]
    unseen = UNSEEN * np.r_[np.isinf(values), np.isinf(values), 1]
    effect = max(now.design_effect, 1)
    shares = generator.dirichlet(seen / effect + unseen + 1e-9, DRAWS)
    drawn = seen + effect * generator.multinomial(round(seen.sum() * (growth - 1) / effect), shares)
    right, wrong = np.split(drawn[:, :-1], 2, axis=1)
    items_each = counts.n_items / counts.n if counts.n else 1
    n_right, n_wrong = right.sum(axis=1) * items_each, wrong.sum(axis=1) * items_each
    _, verdicts = rough_verdicts(
        Counts(values, right, wrong),
        kind,
        protocol,
        cut,
        n_items=n_right + n_wrong,
        smaller_class=np.minimum(n_right, n_wrong),
        design_effect=effect,
        widening=effect**0.5,
        often_unread=drawn[:, -1] > MAX_MISSING * drawn.sum(axis=1),
    )
    return Foreseen(now, {verdict: float(np.mean(verdicts == verdict)) for verdict in Verdict})
