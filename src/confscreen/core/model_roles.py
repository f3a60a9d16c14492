"""What kind of model it is. Prompts and analyses follow the role, never the name."""

from enum import StrEnum


class Role(StrEnum):
    BASE = "base"
    INSTRUCT = "instruct"
    REASONING = "reasoning"
