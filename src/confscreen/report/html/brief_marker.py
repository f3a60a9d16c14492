"""The decision as plain lines, which the brief carries in its head for a run to print."""

from html.parser import HTMLParser
from pathlib import Path

BRIEF = "brief.html"
META_NAME = "confscreen-decision"


class _Head(HTMLParser):
    lines: list[str] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "meta" and dict(attrs).get("name") == META_NAME:
            self.lines = (dict(attrs).get("content") or "").splitlines()


def brief_lines(path: Path) -> list[str] | None:
    """None for a page that confscreen did not write."""
    head = _Head()
    head.feed(path.read_text(encoding="utf-8", errors="replace").partition("</head>")[0])
    return head.lines


def is_our_brief(path: Path) -> bool:
    return path.is_file() and brief_lines(path) is not None
