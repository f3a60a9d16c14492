"""What a grader is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Gold:
    aliases: tuple[str, ...]  # at least one
    question: str = ""
    options: tuple[str, ...] = ()
    worked: bool = False  # an alias is the result of a worked solution


@dataclass(frozen=True)
class Grade:
    correct: bool
    alias: str | None = None  # the alias that matched
    note: str | None = None  # why the grade could well go the other way
    settled: bool = False  # like was compared with like, as a number with a number, so no judge is needed


Grader = Callable[[str, Gold], Grade]


def best_of(grades: Sequence[Grade]) -> Grade:
    """One grade from those against several aliases: the surest match, or else the least sure rejection."""
    if matches := [grade for grade in grades if grade.correct]:
        return min(matches, key=lambda grade: (grade.note is not None, not grade.settled))
    return min(grades, key=lambda grade: (grade.note is None, grade.settled), default=Grade(False))
