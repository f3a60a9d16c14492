"""The error that reaches users as one line, and keeping a file's text from commanding their terminal."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

# Control characters but for tab and line feed, and the marks that reverse the direction of text.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """With each control character written out, as in JSON."""
    return CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def one_line(text: str) -> str:
    return inert(re.sub(r"\s*[\t\r\n]\s*", " ", text))


class UserError(ValueError):
    """Something the user can put right. The message names the place, the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(one_line(message))


class UnclearError(UserError):
    """A file may mean several things. Each of `readings` has the options that would settle it one way."""

    def __init__(self, message: str, *readings: dict[str, Any], unless_alike: bool = False) -> None:
        super().__init__(message)
        self.readings = readings
        self.unless_alike = unless_alike  # names support every reading, so it matters only if they differ


@dataclass(frozen=True)
class Choice:
    """One way to read a file."""

    options: dict[str, Any]  # all of them, with those that were given
    figures: str


class ChoiceError(UserError):
    """A refusal with two lines for each reading of a file: its figures, and how to ask for it."""

    def __init__(self, doubt: str, choices: Sequence[Choice], *, more: bool = False) -> None:
        super().__init__(doubt)
        self.doubt, self.choices, self.more = one_line(doubt), choices, more

    def shown_as(self, written: Callable[[dict[str, Any]], str]) -> Self:
        """`written` gives a reading's options as the caller would write them."""
        lines = [f"{self.doubt} {'Choose a reading:' if self.choices[1:] else 'This reading is possible:'}"]
        for choice in self.choices:
            lines += [f"  {one_line(choice.figures)}:", f"    {one_line(written(choice.options))}"]
        if self.more:
            lines.append("Others are possible. Name the columns that you know, and fewer are left.")
        self.args = ("\n".join(lines),)
        return self


class NotDownloadedError(UserError):
    """A file is not on this machine, and the caller asked for no download."""
