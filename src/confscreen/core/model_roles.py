"""What kind of model it is. Prompts and analyses follow the role, never the name."""

from enum import StrEnum

FIRST_FEW = 4  # items that go ahead of the others, while a model has shown nothing


class Role(StrEnum):
    BASE = "base"
    INSTRUCT = "instruct"
    REASONING = "reasoning"
