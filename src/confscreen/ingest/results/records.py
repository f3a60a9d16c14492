"""A file's records, one for each trial, and what its format says of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from confscreen.core.units import Units
from confscreen.tables.table import Table


@dataclass(frozen=True)
class Records:
    table: Table
    known: Mapping[str, Any] = field(default_factory=dict)  # roles, which the user's own replace
    is_log: bool = False  # a harness's, so no other role is looked for
    hidden: tuple[str, ...] = ()  # columns that have no role, whatever their names
    model_name: str | None = None  # where the file gives one outside its rows
    benchmark: str | None = None
    remark: str | None = None  # the format's name, or what was left out
    headings: Mapping[tuple[str, str], str] = field(default_factory=dict)  # by a wide file's part and column
    computed: Mapping[str, tuple[Units, str]] = field(
        default_factory=dict
    )  # columns that a reader worked out
