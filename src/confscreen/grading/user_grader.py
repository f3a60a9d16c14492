"""A user's own grader, named as "module:function"."""

import sys
from importlib.machinery import PathFinder
from pathlib import Path
from pkgutil import resolve_name

from confscreen.errors import UserError
from confscreen.grading.protocol import Gold, Grade


def source_file(mode: str) -> Path:
    """Found as an import would find it, but without running anything."""
    module = mode.partition(":")[0]
    folders, origin = [str(Path.cwd()), *sys.path], None
    for name in module.split("."):
        spec = PathFinder.find_spec(name, folders)
        folders, origin = (list(spec.submodule_search_locations or ()), spec.origin) if spec else ([], None)
    if origin is None:
        file = module.replace(".", "/")
        raise UserError(f"The grader {mode!r} was not found. Put {file}.py in {Path.cwd()}, or install it.")
    return Path(origin)


def by_own(mode: str, answer: str, gold: Gold) -> Grade:
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        function = resolve_name(mode)
    except (Exception, SystemExit) as error:
        source_file(mode)
        raise UserError(f"The grader {mode!r} could not be loaded: {_line(error)}. Correct it.") from error
    try:
        result = function(answer, gold)
    except (Exception, SystemExit) as error:
        raise UserError(
            f"The grader {mode!r} failed on the answer {answer[:60]!r}: {_line(error)}. "
            "It is called as function(answer, gold)."
        ) from error
    if isinstance(result, Grade):
        return result
    if type(result).__name__ != "bool":  # by name, so that NumPy's counts
        raise UserError(f"The grader {mode!r} returned {result!r:.60}. Return True, False or a Grade.")
    return Grade(bool(result))


def _line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:200]
