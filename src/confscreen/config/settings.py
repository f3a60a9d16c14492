"""The config sections that govern the analysis. `confscreen screen` fills them from its options."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from confscreen.config.items_and_imports import Texts
from confscreen.config.section import Section
from confscreen.stats.terms import MAX_MISSING, Protocol

Share = Annotated[float, Field(gt=0, lt=1)]


class Hypotheses(Section):
    """The conditions and thresholds of the hypotheses of arXiv:2604.22215."""

    numeric: str = "numeric"
    """The condition that stands for the paper's numeric one."""
    categorical: str = "categorical"
    ceiling: float = Field(default=0.95, gt=0, le=1)
    """Confidence from here up is at the ceiling."""
    max_parse_failure: float = Field(default=MAX_MISSING, ge=0, le=1)
    """A cell with more parse failure than this is left out of the hypotheses."""
    h1_ceiling_rate: Share = 0.60
    h2_invalid: PositiveInt = 4
    h4_rescued: PositiveInt = 2
    h5_r2: float = 0.20


class Settings(Section):
    protocol: Protocol = Protocol.PORTABLE
    """The rule set behind `tier` and the verdict. Both tiers are always shown."""
    cut: float | None = Field(default=None, allow_inf_nan=False)
    """Confidence from here up is high. By default, as the protocol says."""
    seed: NonNegativeInt = 42
    """Seeds the item sample, sampled replies, resampling and splits."""
    resamples: int = Field(default=10_000, ge=100, le=1_000_000)
    """Bootstrap resamples for AUROC2."""
    splits: int = Field(default=1_000, ge=1, le=100_000)
    """Random half-splits for the agreement rate."""
    show_withheld: bool = False
    """Compute Stage B even after a `stop`, marked as such."""
    risk: Share = 0.1
    """The error rate that an abstention threshold may allow."""
    delta: Share = 0.05
    """The chance that the threshold's promise fails."""
    baseline: str | None = None
    """The model, condition or signal that the others are compared with. By default, the best."""
    reviewed: Texts = ()
    """Filled sheets from `confscreen review`. Their labels alone certify the signal that they are for."""
    hypotheses: Hypotheses = Hypotheses()
