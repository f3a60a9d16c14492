"""Symbols that carry meaning, which a comparison of words or numbers passes over."""

import re

_TYPED = {"<=>": "↔", "<->": "↔", "->": "→", "=>": "→", "<-": "←", ">=": "≥", "<=": "≤", "!=": "≠", "==": "="}
_TYPED |= {
    "=/=": "≠",
    "≫": ">>",
    "≪": "<<",
    "⇒": "→",
    "♯": "#",
    "⁺": "+",
    "⁻": "-",
    "−": "-",
    "×": "*",
    "÷": "/",
}
_SPELLING = re.compile(r"(?!<-\d)(?:" + "|".join(map(re.escape, sorted(_TYPED, key=len, reverse=True))) + ")")
_MARKUP = re.compile(r"</?[a-z]\w*>|\A> (?=[^\W\d])|\*\*|<<[^<>]*=[^<>]*>>")
# Leaving one of these out changes the meaning: "<5", "C++", "HER2-".
_NEEDED = re.compile(
    r"[<>≤≥≠→←↔↑↓¬∪∩⊂⊆⊇∈∉♭±]|(?:(?<=[^\W_])(?:\++|#)|(?<=[A-Z\d])-+)(?=[.,;)\]]*(?:\Z| [a-z]{2}))"
)
# These may go unsaid, but no other of their kind may stand in their place.
_KINDS = tuple(
    map(re.compile, (r"[$€£¥₹](?= ?\d)", r"(?<=[\w)]) ?([*/]) ?(?=[\w(])", r"\A[\[(](?=.*,)|(?<=\d)[\])]\Z"))
)


def symbols_differ(answer: str, alias: str, *, is_formula: bool) -> bool:
    """Of an answer that otherwise matches the alias. A formula may be rearranged: 3 < x for x > 3."""
    given, wanted = _plain(answer), _plain(alias)
    ours, theirs = _NEEDED.findall(wanted), _NEEDED.findall(given)
    if _letters(given) == _letters(wanted):
        pairs = [(kind.findall(wanted), kind.findall(given)) for kind in _KINDS]
        equations = ("=" in wanted[1:]) != ("=" in given[1:])
        return ours != theirs or equations or any(len(a) == len(b) and a != b for a, b in pairs)
    if is_formula or not (ours and (theirs or "=" in given)):
        return False
    remaining = iter(theirs)
    return not all(symbol in remaining for symbol in ours)


def _plain(text: str) -> str:
    return _SPELLING.sub(lambda typed: _TYPED[typed[0]], _MARKUP.sub("", text.strip()))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
