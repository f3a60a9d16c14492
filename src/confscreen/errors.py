"""The error that reaches users as one line, and keeping a file's text from commanding their terminal."""

import re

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


class NotDownloadedError(UserError):
    """A file is not on this machine, and the caller asked for no download."""
