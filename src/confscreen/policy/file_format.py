"""A policy as plain data. Users store these files, so each format must open in every later release."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, ValidationError, field_validator, model_validator

from confscreen.certify.promise import Basis
from confscreen.config.items_and_imports import Roles
from confscreen.config.models import Model
from confscreen.config.probes import Probe
from confscreen.config.section import Section, first_problem
from confscreen.config.settings import Share
from confscreen.config.study import Labels
from confscreen.core.answer_form import AnswerForm
from confscreen.core.files import write_text
from confscreen.core.model_roles import Role
from confscreen.core.replies import Content, digest
from confscreen.core.units import Units, units_named
from confscreen.errors import UserError, one_line
from confscreen.stats.fitted_curves import Combination, Curve, Term

POLICY_FORMAT = 2
MAX_POLICY_BYTES = 64 * 2**20
EDITED = "The policy's file was edited, so it promises nothing. Copy it from its study again."
UNSEEN_IN_PROMPT = {"thinking", "thinking_budget", "request"}  # a model's settings that change its replies

log = logging.getLogger(__name__)


class SavedSignal(Section):
    name: str
    column: str  # in a trials file
    file_column: str | None = None  # in the file that it was imported from
    scale: str
    missing: tuple[str, ...] = ()  # what stood for no value there
    file_scale: str | None = None  # that its values were on there, where lower is surer
    lower_is_surer: bool = False
    follow_ups: bool = False

    @field_validator("scale")
    @classmethod
    def _is_known(cls, scale: str) -> str:
        if units_named(scale) is None:
            raise ValueError("this names no scale")
        return scale

    @property
    def units(self) -> Units:
        units = units_named(self.scale)
        assert units
        return units


class Offer(Section):
    """A certified threshold, in the signal's own units."""

    risk: Share
    threshold: FiniteFloat
    coverage: Annotated[float, Field(ge=0, le=1)]


class SavedFit(Section):
    """What `combined` is made of."""

    combination: Combination | None  # None where a trials file gave the values alone
    inputs: tuple[SavedSignal, ...] = ()  # those that an imported file held
    trials: str  # a hash by which the trials file that holds this fit's values is known
    fitted_on: str = ""  # in format 1, the keys of questions that it could have learnt by heart


class OwnRows(Section):
    """Short hashes of the labelled rows that made the policy."""

    questions: tuple[str, str] | None = None  # of the wrong answers, and of the right ones
    ids: tuple[str, str] = ("", "")
    content: str = ""  # of all their values and labels


class Prompting(Section):
    """How the study asked the model and read its replies."""

    model: Model
    weights: str
    role: Role
    probe: Probe
    prompt: str  # as the model gets it, with placeholders for an item
    seed: int
    contents: tuple[Content, ...]
    columns: tuple[str, ...] = ()  # of an item, that the prompt holds
    context: str | None = None  # the column of passages
    needs_context: bool = False  # every item had one
    hides_context: bool = False  # the study was told to show none
    question: str | None = None  # the columns that the study's config named
    answer: str | None = None
    id: str | None = None
    options: tuple[str, ...] = ()
    labels: Labels = Labels()
    grading: str
    judged: bool = False  # a model graded some of the answers


class PolicyFile(Section):
    confscreen_policy: Literal[1, 2]
    model: str
    condition: str
    group: dict[str, str] = Field(default_factory=dict)
    recommended: bool
    reason: str  # for people, like `promise`
    promise: str
    risk: Share
    delta: Share
    held_out_items: int
    menu: tuple[Offer, ...]  # the threshold in force is that of `risk`, if it is here
    signal: SavedSignal
    calibration: Curve | None = None
    prompting: Prompting | None = None  # None for an imported file
    fit: SavedFit | None = None
    basis: Basis | None = None  # format 1 has neither this nor `rows`
    rows: OwnRows | None = None
    outputs: Roles | None = None  # where an imported file held what its signals are worked out from
    form: AnswerForm = AnswerForm()
    answer_column: str | None = None  # in the file that it was imported from

    @model_validator(mode="after")
    def _has_whole_curves(self) -> Self:
        terms: list[Term] = [self.calibration.term] if self.calibration else []
        if self.fit and self.fit.combination:
            fitted = self.fit.combination
            terms += [*fitted.terms.values(), *([fitted.probe.term] if fitted.probe else [])]
        for term in terms:
            if not 0 < len(term.knots) == len(term.log_odds) or list(term.knots) != sorted(term.knots):
                raise ValueError("a curve needs rising `knots`, with one of `log_odds` for each")
        return self

    @property
    def identity(self) -> str:
        """Policies with the same identity give a question the same value."""
        asked: list[object] | None = None
        if prompting := self.prompting:
            settings = prompting.model.model_dump(include=UNSEEN_IN_PROMPT, exclude_none=True)
            if self.signal.follow_ups:
                settings |= prompting.probe.model_dump(include={"rating", "samples"}, exclude_defaults=True)
            asked = [prompting.weights, prompting.prompt, *filter(None, [settings])]
        return digest([asked, self.signal.name, self.fit and self.fit.trials])[:12]


def write_policy(policy: PolicyFile, path: Path) -> None:
    """One line for each part, so that the promise can be read without scrolling past the fit."""
    parts: dict[str, Any] = policy.model_dump(mode="json") | {"confscreen_policy": POLICY_FORMAT}
    if policy.prompting:
        # Left out, a setting of a later release cannot stop this one's files from opening elsewhere.
        parts["prompting"]["model"] = policy.prompting.model.model_dump(mode="json", exclude_defaults=True)
    if policy.outputs:
        parts["outputs"] = policy.outputs.model_dump(mode="json", exclude_defaults=True)
    parts["seal"] = _seal(parts)
    lines = (f' "{name}": {json.dumps(part, allow_nan=False)}' for name, part in parts.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_policy(path: Path) -> PolicyFile:
    """Nothing that the file names is opened, imported or run."""
    remedy = "Give a file from results/policies."
    try:
        with path.open("rb") as file:
            data = file.read(MAX_POLICY_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. {remedy}") from None
    if len(data) > MAX_POLICY_BYTES:
        raise UserError(f"{path} is over {MAX_POLICY_BYTES // 2**20} MiB, which no policy is. {remedy}")
    try:
        parts = json.loads(data, parse_constant=_finite, parse_float=_finite)
        version = int(parts["confscreen_policy"])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UserError(f"{path} is not a policy, or is damaged. {remedy}") from None
    if version > POLICY_FORMAT:
        raise UserError(f"{path} was written by a newer confscreen. Upgrade confscreen to read it.")
    seal = parts.pop("seal", None)
    try:
        policy = PolicyFile.model_validate(parts)
    except ValidationError as error:
        problem = first_problem(error).rstrip(".")
        raise UserError(f"{path} is damaged ({problem}). Copy it from its study again.") from None
    if seal == _seal(parts) or (version == 1 and not (seal or policy.rows)):
        return policy
    log.warning("%s: %s", one_line(str(path)), EDITED)
    return policy.model_copy(update={"menu": (), "promise": EDITED})


def _seal(parts: dict[str, Any]) -> str:
    """A hash of the content, which laying the file out anew does not change. It is no signature."""
    return digest(json.loads(json.dumps(parts), parse_int=float))[:16]


def _finite(text: str) -> float:
    if not abs(number := float(text)) < float("inf"):
        raise ValueError(text)
    return number
