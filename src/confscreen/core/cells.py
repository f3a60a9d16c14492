"""What describes a cell's trials: the model and condition, where they came from, and each signal."""

from dataclasses import dataclass, field

from confscreen.core.answer_form import AnswerForm
from confscreen.core.model_roles import Role
from confscreen.core.shell_words import command_line, option_words
from confscreen.core.steps import Step
from confscreen.core.units import Units
from confscreen.stats.terms import Kind

NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class Signal:
    """One signal of one cell. Statistics follow these fields, and never the name or the descriptions."""

    name: str
    column: str  # of the trials table
    units: Units  # those of its cut and threshold. The column itself is on 0–1, unless it is a score
    lower_is_surer: bool = False
    stated: bool = False  # it is what the model said of its own confidence
    follow_ups: bool = False  # it needs the replies after the first, and so costs their tokens
    meaning: str = ""
    # For the VRS table.
    elicitation: str = NOT_RECORDED
    format: str = NOT_RECORDED
    timing: str = NOT_RECORDED
    held_out: bool = False  # it was fitted or picked on the choosing items, so only the others may judge it
    file_column: str | None = field(default=None, compare=False)  # where an imported file held it
    missing: tuple[str, ...] = field(default=(), compare=False)  # what stood for no value there
    file_scale: str | None = field(default=None, compare=False)  # the one named for it, if lower is surer
    variant_of: str | None = None  # the signal that heads its family

    @property
    def kind(self) -> Kind:
        return self.units.kind


@dataclass(frozen=True)
class Origin:
    """Where an imported cell's trials were read."""

    file: str
    correctness: str | None = None  # the column, or what was graded
    confidence: str | None = None
    harness: str | None = None
    # All the options that read the file so, and by role, how replies and probabilities were then read.
    options: dict[str, bool | str | tuple[str, ...]] = field(default_factory=dict, hash=False)
    scales: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Judge:
    """The model that ruled on the answers which the rules could not settle."""

    name: str
    source: str
    is_own: bool  # it is the model whose answers it judged


@dataclass(frozen=True)
class Cell:
    """A model under a condition."""

    model: str
    condition: str
    signals: tuple[Signal, ...]
    benchmark: str = NOT_RECORDED
    role: Role = Role.INSTRUCT
    family: str | None = None
    billions: float | None = None  # parameter count
    sibling: str | None = None  # of a base model: the instruct model tuned from it
    group: dict[str, str] = field(default_factory=dict)  # further columns that the rows were grouped by
    origin: Origin | None = None  # None where this study generated the replies
    judge: Judge | None = None
    labelled_at_random: bool = False  # the rows that have a label are a random sample of all
    first_labels: bool = False  # its file had none, and these are from the first sheets of a review
    form: AnswerForm = field(default_factory=AnswerForm)
    answer_column: str | None = None  # where an imported file held the answers
    step: Step | None = None  # at which it stopped, in a study that grew in steps

    @property
    def was_asked(self) -> bool:
        """A study made these trials, although their file may have been imported since."""
        return self.origin is None or self.origin.correctness is None

    @property
    def place(self) -> int:
        """Over 0 if it dropped out of a study's race to be the best."""
        return self.step.place if self.step else 0

    @property
    def read_as(self) -> str:
        """The origin as options for a shell."""
        return command_line(option_words(self.origin.options)) if self.origin else ""

    @property
    def command(self) -> str:
        """And as the command that screens its file."""
        origin = self.origin
        return (
            f"{command_line(['confscreen', 'screen', origin.file])} {self.read_as}".strip() if origin else ""
        )

    @property
    def source(self) -> str:
        """The origin as a sentence."""
        origin = self.origin
        if origin is None or origin.correctness is None:
            return origin.file if origin else ""
        harness = f" ({origin.harness})" if origin.harness else ""
        read = [signal for signal in self.signals if not signal.held_out]
        form = f". Each answer is {self.form.summary}" if self.form.summary else ""
        return (
            f"{origin.file}{harness}: correctness from {origin.correctness}, "
            f"confidence from {origin.confidence} ({read[-1].format}){form}"
        )
