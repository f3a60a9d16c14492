"""The base of every config section: unknown keys are errors, and errors are one line."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from math import inf
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in data:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return data


def suggest(word: str, known: Iterable[str]) -> str:
    names = list(known)
    close = get_close_matches(word.lower(), names, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"] if part not in ("[key]", "[one]", "[several]"))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] in ("model_type", "dict_type"):
        message = "write this as `key: value` pairs"
    elif problem["type"] in ("tuple_type", "list_type"):
        message = "write this as a list, in [brackets]"
    return f"{place}: {message}" if place else message


def as_yaml(section: dict[str, Any]) -> str:
    """On one line, as a user would write it."""
    plain = json.loads(json.dumps(section))  # with lists for tuples
    return yaml.safe_dump(plain, default_flow_style=True, sort_keys=False, width=inf).strip()
