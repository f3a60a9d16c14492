"""The placeholders in a probe's turns, told apart from the braces of LaTeX and JSON."""

import re
from collections.abc import Mapping
from functools import lru_cache

_NAME = r"[^\W\d][\w.\- ]*"
_BRACES = re.compile(
    # The arguments of \boxed, \frac, ^ and _ are passed over whole.
    r"(?:\\[A-Za-z]+\*?|(?<=\w)[\^_])(?:\{(?!question\})(?:[^{}]|\{[^{}]*\})*\})+"
    rf"|\{{\{{(?P<escaped>{_NAME})\}}\}}"
    rf"|\{{ *(?P<name>{_NAME})\}}"
)


@lru_cache(maxsize=1024)
def placeholder_key(name: str) -> str:
    """`{source_text}` and `{Source Text}` are one placeholder."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def placeholders(template: str) -> list[str]:
    """What may be a placeholder. Several words are one only where a column has that name."""
    matches = _BRACES.finditer(template) if "{" in template else ()
    return [match["name"].strip() for match in matches if match["name"]]


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces within a value stay text. `values` is keyed by `placeholder_key`."""

    def filled(match: re.Match[str]) -> str:
        if match["escaped"]:
            return f"{{{match['escaped']}}}"
        return values.get(placeholder_key(match["name"]), match[0]) if match["name"] else match[0]

    return _BRACES.sub(filled, template) if "{" in template else template
