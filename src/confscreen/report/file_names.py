"""The names of the report's files, for code that must not pay for importing the report."""

from pathlib import Path

REPORT = "report.html"
BRIEF = "brief.html"
DECISION = ".decision.txt"  # what a run prints last


def is_our_brief(path: Path) -> bool:
    return path.is_file() and b'<meta name="confscreen-' in path.read_bytes().partition(b"</head>")[0]
