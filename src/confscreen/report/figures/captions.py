"""What each figure shows, and why it may be absent. The order is the report's."""

from typing import NamedTuple

# Either fills two printed pages. The forest alone is longer, since it serves to look a signal up.
MOST_PANELS, MOST_ROWS, MOST_IN_FOREST = 36, 72, 200


class Caption(NamedTuple):
    title: str
    text: str
    needs: str


CAPTIONS = {
    "auroc2_forest": Caption(
        "AUROC2",
        "The chance that a right answer gets more confidence than a wrong one. 0.5 is no information.",
        "a signal with both right and wrong answers",
    ),
    "ceiling_rates": Caption(
        "Ceiling rates",
        "How often stated confidence is at the top of its scale. There "
        "it cannot rank one answer above another.",
        "stated confidence on a graded scale",
    ),
    "confidence_by_correctness": Caption(
        "Confidence by correctness",
        "In a useful signal, the bars of the wrong answers lie to the left of those of the right ones, "
        "or to the right where lower is surer, as for entropy.",
        "a parsed trial",
    ),
    "l_fp_plane": Caption(
        "The L–Fp plane",
        "One point per signal; lower left is better. The dotted lines are L = 0.95, Fp = 0.50 and RBS = 0. "
        "A point in the shaded region is Invalid once its interval is clear of doubt.",
        "a signal with both right and wrong answers",
    ),
    "r_by_tier": Caption(
        "r by tier",
        "One point per signal. If the tiers mean something, Valid signals have the higher r.",
        "a signal with high and low confidence, and right and wrong answers",
    ),
    "tier_by_cut": Caption(
        "Tier against cut",
        "The tier that each cut between high and low would give. The evidence test uses no cut.",
        "a graded signal on a fixed scale",
    ),
    "subsampling": Caption(
        "Subsampling stability",
        "How often a random subset of the items gets the verdict and tier of the whole. "
        "Agreement that comes only near the full size means that more items could still change them.",
        "more trials",
    ),
    "reliability": Caption(
        "Reliability",
        "Accuracy against confidence, for probabilities that were not stopped. "
        "Below the diagonal is overconfident.",
        "a probability signal that was not stopped",
    ),
    "risk_coverage": Caption(
        "Risk and coverage",
        "The error rate if only the most confident answers are kept, for signals that were not stopped.",
        "a signal that was not stopped",
    ),
    "trace_length": Caption(
        "Trace length against confidence",
        "Each point is one reply of a reasoning model.",
        "a reasoning model",
    ),
}
