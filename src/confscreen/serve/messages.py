"""What the server takes and gives. The OpenAPI description is made from these."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class _Message(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, coerce_numbers_to_str=True)


class _Row(_Message):
    model_config = ConfigDict(extra="allow")

    id: str | None = Field(default=None, max_length=200)
    """Its name in the log. By default, a new one."""
    cluster: str | None = Field(default=None, max_length=200)
    """Shared by questions that are not independent, such as a user's. It only goes to the log."""


class Asked(_Row):
    """Further keys are the item's other columns, such as `options`, `context` or a prompt's placeholder."""

    question: str | list[dict[str, Any]]
    """A text, or a chat's messages."""


class ToDecide(_Row):
    """Give either `response` with its `question`, or `value`. Further keys are the item's other columns."""

    question: str | list[dict[str, Any]] | None = None
    response: dict[str, Any] | None = None
    """The chat completion that your own call got."""
    value: Any = None
    """The signal's value in the threshold's units, or an object with the columns that it is made from."""
    answer: str | None = None
    """With `value`, what the model said."""
    fitted: bool = False
    """`value` is one of `combined` itself."""


class Decided(_Message):
    answer: str | None
    """What the model said, also where the policy abstains."""
    abstain: bool
    p_correct: float | None
    """An estimate, which no promise covers."""
    value: float | None
    """Of the signal, in the threshold's units."""
    reason: str


class _Standing(_Message):
    promise: str | None
    """Null where no threshold is certified, and after an alarm."""
    risk: float | None
    """Null with `promise`."""
    alarm: str | None
    """Says how the traffic differs from the rows that certified the policy. No alarm proves nothing."""


class Answer(Decided, _Standing):
    id: str
    reply: str | None
    """The model's whole text."""
    fields: dict[str, Decided]
    """Where values are extracted, the decision on each."""


class Description(_Standing):
    policy_id: str
    model: str
    condition: str
    signal: str
    scale: str
    lower_is_surer: bool
    threshold: float | None
    coverage: float
    """The share that it answered of the rows that certified it."""
    classes: list[str]
    fields: list[str]
    can_ask: bool
    watched: int | None
    """The rows that the alarm has seen. Null where the policy keeps no spread of its signal."""
    other_models: list[str]
    """Names that the model's server has reported, under which the policy abstains."""
    new_fingerprints: list[str]


class Problem(_Message):
    detail: str
