"""What one of the paper's analyses gives. Reading it back needs neither pandas nor scipy.stats."""

from dataclasses import dataclass

from confscreen.core.json_and_csv import Row


@dataclass(frozen=True)
class Analysis:
    id: str
    title: str
    rows: list[Row]
    unsupported: str | None = None
