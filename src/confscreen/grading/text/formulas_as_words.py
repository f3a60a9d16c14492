"""Makes each formula one word, so that "x + 1" is not "x - 1", and the 2 of "√2" is not the answer 2."""

import hashlib
import re

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_POWER = re.compile(r"(?<=[\d)xyz])[⁰¹²³⁴-⁹⁻]{1,4}")
_BRACED = r"\{((?:[^{}]|\{[^{}]{0,40}\}){1,60})\}"
# LaTeX and typographic forms, as plain text.
_PLAIN = [
    (r"\\(?:left|right)\b|\\[,!;()]", ""),
    (r"\\(?=[$% ])", ""),
    (r"(?<=\d)(?=\\[dt]?frac)", " "),
    (r"(?<=frac)(\d)(\d)", r"{\1}{\2}"),
    (r"(?<=\d)\{,\}(?=\d)", ","),
    (r"\^\{?\\circ\}?", "°"),
    (rf"\\(?:text|textbf|mathrm|mathbf){_BRACED}", r"\1"),
    (rf"\\[dt]?frac{_BRACED}{_BRACED}", r"{\1}/{\2}"),
    (r"\\sqrt|sqrt(?=\()", "√"),
    (r" ?\\pi\b", "π"),
    (r"\\times\b|\\cdot\b|(?<=\d )x(?= 10\^)", "×"),
    (r"(?:\{|(?<=[√^])\()(-?[\w.]{1,30})[)}]", r"\1"),
    (r"(?<=[√^/])\{|\{(?=[^{}]{1,60}\}/)", "("),
    (r"(?<=[\w)])\}", ")"),
    ("−", "-"),
]
_TERM = r"(?:\d{1,30}(?:\.\d{1,30})?|[π√()]|(?<![^\W\dπ])[A-Za-z](?![^\W\dπ])){1,20}+"
_TUPLE = r"\(-?\d{1,9}(?:\.\d{1,9})?(?:,(?!\d{3}) ?-?\d{1,9}(?:\.\d{1,9})?){1,9}\)"
_RUN = re.compile(rf"{_TUPLE}|(?:(?<!\w)-)?{_TERM}(?:(?: [-+×/] |[-+×/^])-?{_TERM}){{0,30}}")
# A hyphen or a slash alone is more often a score, a date or a range.
_IS_FORMULA = re.compile(r"[+√]|(?<!m)\^|[\d/]π|π[\d/]|\b[a-z] - | - \d*[a-z]\b|,")
_MAY_HOLD_ONE = re.compile(r"[\\+√^π⁰¹²³⁴-⁹]| [-−] |sqrt|\(-?[\d.]+,")


def without_latex(text: str) -> str:
    text = _POWER.sub(lambda power: "^" + power[0].translate(_SUPERSCRIPTS), text)
    for pattern, plain in _PLAIN:
        text = re.sub(pattern, plain, text)
    return text


def seal_formulas(text: str) -> str:
    return _RUN.sub(_sealed, without_latex(text)) if _MAY_HOLD_ONE.search(text) else text


def _sealed(run: re.Match[str]) -> str:
    """Letters that stand for the formula, whatever its spacing. They are too unlike to pass for a typo."""
    if not _IS_FORMULA.search(run[0]):
        return run[0]
    digest = hashlib.sha256(run[0].replace(" ", "").encode()).digest()
    return " " + "".join("bcdfghjklmnpqrtv"[byte % 16] for byte in digest[:12]) + " "
