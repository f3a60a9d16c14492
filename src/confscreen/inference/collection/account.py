"""collect.json: the account of how a cell's replies were made."""

from dataclasses import dataclass
from typing import Any

from confscreen.config.probes import Probe
from confscreen.core.model_roles import Role
from confscreen.core.replies import Content
from confscreen.inference.collection.findings import Findings


@dataclass(frozen=True)
class Account:
    generated: int
    reused: int
    seconds: float
    replies_per_second: float | None
    tokens_per_second: float | None
    source: str
    weights: str
    billions: float | None
    engines: list[dict[str, Any]]  # each engine's own version and settings
    role: Role
    contents: list[Content]
    probe: Probe
    questions: str  # a hash of the items, as far as prompts can hold them
    prompt: str
    max_tokens: int
    system_folded_into_user: bool
    thinking: bool | None = None  # what the template or the server was told
    thinking_budget: int | None = None
    findings: Findings | None = None
