"""The grader for a mathematical expression, by the library math-verify."""

import json
import re
import subprocess
import sys
import threading
from dataclasses import replace
from functools import cache, lru_cache, partial
from importlib.util import find_spec

from confscreen.errors import UserError
from confscreen.grading.numbers.grader import by_number
from confscreen.grading.numbers.quantities import VARIABLE, only_quantity
from confscreen.grading.protocol import Gold, Grade, best_of

SECONDS = 5  # for each step of a comparison
LONGEST_EXPRESSION = 500
_FUNCTIONS = "sqrt|sin|cos|tan|log|ln|exp|pi"
_SYMBOLS = re.compile(
    rf"(?:\\[a-zA-Z]+(?:\{{[a-z ]+\}})?|{_FUNCTIONS}|[a-zA-Z]{{1,2}}(?![a-zA-Z])|[^a-zA-Z])++"
)
_OPERATION = re.compile(
    r"\\[a-zA-Z]{2}|[\^√∞]|sqrt|[\da-z)][²³]|\d ?(?:π|pi)|(?:π|pi)/|[\da-z)] ?[+*=<>≤≥] ?[-\da-z(]"
    r"|\b\d*[a-z] - |\d[a-z]-\d| - \d*[a-z]\b|^\$?[(\[]-?[\d./]+, ?-?[\d./]+[^a-zA-Z]*[)\]]\$?$"
    # Most often a hyphen or a slash is no operation, as in "i-95", but beside an unknown it is.
    rf"|\d{VARIABLE}|\b[xyz][-/]|\bn-|[-/][inxyz]\b|^(?!n/a)[a-z][-/][a-z]$|\|[^|]+\||[\dn]!$|^[a-z]_[\d{{]"
)
_UNKNOWN = re.compile(
    rf"\d{VARIABLE}|(?<![\\a-zA-Z])[a-z](?:\^\{{?\d\}}?)? ?[-+] ?\d|\d ?[-+] ?[a-z]\b|\b[xyz][\^/]"
)
_DELIMITED = re.compile(r"\$\$?([^$]+)\$|\\[(\[](.{1,500}?)\\[)\]]", re.S)
_TO_LATEX = [
    (r"(?<!\\)(?:sqrt|√) ?(?:\(([^()]*)\)|(\w+))", r"\\sqrt{\1\2}"),
    (rf"(?<![\\a-z])({_FUNCTIONS})(?![a-z])", r"\\\1 "),
    (r"\*\*", "^"),
    (r"(?<=[\d})]) ?\\text\{ ?[a-z]{2,}[a-z ]*\}(?:\^\d)?$", ""),  # a unit
    (r"\^(?:\(([^()]*)\)|(-?\d+))", r"^{\1\2}"),
]
_SIGNS = str.maketrans(
    {"π": r"\pi ", "²": "^2", "³": "^3", "−": "-", "×": r"\times ", "·": r"\cdot ", "∞": r"\infty "}
    | {"≤": r"\le ", "≥": r"\ge "}
)
_LOCK = threading.Lock()


def is_expression(text: str) -> bool:
    """Symbols with an operation among them, and no words. "C++" and "3-1" have none."""
    return len(text) <= LONGEST_EXPRESSION and bool(_OPERATION.search(text) and _SYMBOLS.fullmatch(text))


def is_algebra(text: str) -> bool:
    """An expression in an unknown, which is no number although it holds some. "x = 3" is not one."""
    return is_expression(text) and not re.search("[=≈]|approx", text) and bool(_UNKNOWN.search(text))


def by_math(answer: str, gold: Gold) -> Grade:
    given = _formula_in(answer)
    return best_of([_against(answer, given, alias, gold.question) for alias in gold.aliases])


def _formula_in(answer: str) -> str:
    """The answer without the words of a sentence around it."""
    text = answer.strip().rstrip(".")
    if _SYMBOLS.fullmatch(re.sub(r" (?:and|or) ", ",", text)) and not re.search(r"\b[iI][st] ", text):
        return re.sub(r"\$|\\[()\[\]]", "", text).strip()
    formulas = [a or b for a, b in _DELIMITED.findall(text)]
    formulas = formulas or re.split(rf"(?<![\\\w{{])(?!(?:{_FUNCTIONS})\b)[A-Za-z']{{2,}}\b|\n", text)
    return next((f.strip(" .,:") for f in reversed(formulas) if re.search(r"\w", f)), text)


def _against(answer: str, given: str, alias: str, question: str) -> Grade:
    wanted = re.sub(r"(?<!\\)\$|\\[()\[\]]", "", alias).strip()
    if "".join(given.split()) == "".join(wanted.split()):
        return Grade(True, alias, settled=True)
    if only_quantity(wanted) and (only_quantity(given) or not is_expression(given)):
        return by_number(answer, Gold((alias,), question))
    if not find_spec("math_verify"):
        raise UserError(
            f"Comparing an answer with {wanted[:60]!r} needs math-verify. "
            "Install confscreen[math], or use the grading mode words."
        )
    equal = _equal(wanted, given) if len(given) <= LONGEST_EXPRESSION else None
    if equal is None:
        return Grade(False, note="the answer could not be compared as mathematics")
    return Grade(
        equal, alias if equal else None, settled=equal or is_expression(given) or bool(only_quantity(given))
    )


@lru_cache(maxsize=4096)
def _equal(wanted: str, given: str) -> bool | None:
    """The library's time limit is a signal, which only a main thread gets. Others borrow a process's."""
    if threading.current_thread() is threading.main_thread():
        return _verify(wanted, given)
    with _LOCK:
        worker = _worker()
        assert worker.stdin and worker.stdout
        print(json.dumps([wanted, given]), file=worker.stdin, flush=True)
        equal: bool | None = json.loads(worker.stdout.readline())
        return equal


@cache
def _worker() -> subprocess.Popen[str]:
    """It ends when this process does, since its input closes."""
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _verify(wanted: str, given: str) -> bool | None:
    from math_verify import LatexExtractionConfig, parse, verify
    from math_verify.errors import TimeoutException

    # By default the library drops a last letter that could be a unit, and reads "2m" as 2.
    formula = LatexExtractionConfig()
    formula = replace(formula, normalization_config=replace(formula.normalization_config, units=False))
    read = partial(parse, extraction_config=[formula], parsing_timeout=SECONDS, raise_on_error=True)
    try:
        sides = [read(rf"\boxed{{{_latex(text)}}}") for text in (wanted, given)]
        return bool(verify(*sides, timeout_seconds=SECONDS, raise_on_error=True))
    except (Exception, TimeoutException):  # SymPy raises errors of any kind on what a model writes
        return None


def _latex(text: str) -> str:
    for pattern, latex in _TO_LATEX:
        text = re.sub(pattern, latex, text)
    return text.translate(_SIGNS)


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(_verify(*json.loads(line))), flush=True)
