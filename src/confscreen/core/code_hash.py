"""A hash of the code that a script runs, found by following its imports."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# An import at any depth, or an entry of a table that is imported lazily: "confscreen.module:name".
IMPORT = re.compile(
    r"""^\s*from\ confscreen(?P<parent>[.\w]*)\ import\ (?P<names>\([^)]*\)|.*)
    | (?:^\s*import\ |")confscreen(?P<module>\.[.\w]+)""",
    re.MULTILINE | re.VERBOSE,
)
DATA = re.compile(r'Path\(__file__\)\.with_name\("([^"]+)"\)')  # how a module names its templates or lists


def code_hash(script: Path) -> str:
    digest = hashlib.sha256()
    for path in [script, *sorted(files_behind(script))]:
        digest.update(_content(path))
    return digest.hexdigest()[:16]


def files_behind(script: Path) -> set[Path]:
    """The package's modules that the script can reach, and their data files."""
    found: set[Path] = set()
    waiting = [script]
    while waiting:
        new = _named_in(waiting.pop()) - found
        found |= new
        # The package's own front page names every public function, but loads none.
        waiting += [path for path in new if path.suffix == ".py" and path != PACKAGE / "__init__.py"]
    return found


@cache
def _named_in(path: Path) -> set[Path]:
    text = _content(path).decode()
    files = set()
    for match in IMPORT.finditer(text):
        if match["module"]:
            files.add(_module(match["module"]))
        else:
            names = re.findall(r"(?<!as )\b(?!as\b)\w+", match["names"].partition("#")[0])
            files |= {_module(f"{match['parent']}.{name}") or _module(match["parent"]) for name in names}
    for name in DATA.findall(text):
        files |= {path.with_name(name), *path.with_name(name).rglob("*")}
    return {file for file in files if file and file.is_file()}


@cache
def _module(dotted: str) -> Path | None:
    stem = PACKAGE.joinpath(*dotted.split("."))
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes()
