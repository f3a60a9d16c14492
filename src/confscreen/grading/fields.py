"""The grader for one field of a document. A value is right only if it is the same value, whole."""

import json
import re
from typing import Any

from confscreen.core.answer_form import ABSENT, Field
from confscreen.core.json_members import value_text
from confscreen.grading.classes import class_key
from confscreen.grading.graders import grade
from confscreen.grading.numbers.quantities import Quantity, only_quantity
from confscreen.grading.protocol import Grade
from confscreen.grading.symbols import symbols_differ
from confscreen.grading.text.dates import is_date, same_date
from confscreen.grading.text.normalising import words_of

_TIME = re.compile(
    r"(?:at )?(?P<hour>[01]?\d|2[0-3])(?:[:.h](?P<minute>[0-5]\d)(?::00)?)? ?(?:(?P<half>[ap])\.? ?m\.?)?\.?",
    re.I,
)
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?:[. ']\d{3})+(?=,\d\d?(?!\d))")
_HALF = re.compile(r"[ap]\.? ?m\b|noon|mid", re.I)
_NAMED_TIMES = {"noon": "12 pm", "midday": "12 pm", "midnight": "12 am"}
_CODE = re.compile(
    r"\S*[@/_#]\S*|\S*[^\W\d]\S*\d\S*|0\d+"
)  # an address or a serial number, where every mark counts


def is_absent(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in ("", ABSENT, "n/a")
    return value is None or value != value or value in ([], {})


def amount(text: str) -> Quantity | None:
    """Also as much of Europe writes it: 1.234,50 €."""
    text = re.sub(r"\A([\d., ']+?) ?([$€£¥₹])\Z", r"\2\1", text)
    return only_quantity(_GROUPED.sub(lambda number: re.sub(r"[. ']", "", number[0]), text))


def has_own_kind(text: str) -> bool:
    """It is a number, a date or a time, of which there are always more."""
    return bool(amount(text) or is_date(text) or _time(text) is not None)


def by_field(answer: str, gold: str, field: Field) -> Grade:
    """Both are values as text."""
    if ABSENT in (answer, gold) or field.classes:
        verdict = Grade(class_key(answer) == class_key(gold), settled=True)
    elif field.schema["type"] in ("array", "object"):
        verdict = Grade(same_value(_parsed(answer), _parsed(gold)))
    else:
        verdict = _by_kind(answer, gold)
    return Grade(True, gold, verdict.note, not verdict.note) if verdict.correct else verdict


def same_value(given: Any, right: Any) -> bool:
    """A list's entries may come in any order."""
    if is_absent(given) or is_absent(right):
        return is_absent(given) and is_absent(right)
    if isinstance(given, dict) and isinstance(right, dict):
        return all(same_value(given.get(key), right.get(key)) for key in given | right)
    if isinstance(given, list) and isinstance(right, list):
        left = list(right)
        for entry in given:
            if (place := next((n for n, other in enumerate(left) if same_value(entry, other)), None)) is None:
                return False
            del left[place]
        return not left
    if isinstance(given, list | dict) or isinstance(right, list | dict):
        return False
    return _by_kind(value_text(given), value_text(right)).correct


def _by_kind(answer: str, gold: str) -> Grade:
    if class_key(answer) == class_key(gold):
        return Grade(True)
    if (ours := _time(answer)) is not None and (theirs := _time(gold)) is not None:
        is_vague = abs(ours - theirs) == 12 * 60 and not all(map(_HALF.search, (answer, gold)))
        return Grade(
            ours == theirs, note="one side does not say am or pm" if is_vague else None, settled=not is_vague
        )
    if is_date(gold) and is_date(answer):
        return same_date(answer, gold)
    if (given := amount(answer)) and (wanted := amount(gold)):
        other_unit = given.unit and wanted.unit and given.unit != wanted.unit
        if given.value == wanted.value and other_unit:
            return Grade(False, note="the number is right, with another unit")
        if given.value != wanted.value or not (
            _CODE.fullmatch(gold) or symbols_differ(answer, gold, is_formula=False)
        ):
            return Grade(given.value == wanted.value, settled=True)
    if not _CODE.fullmatch(gold) and grade(answer, [gold], mode="exact").correct:
        return Grade(True)
    own, right = ({word.key for word in words_of(text) if not word.is_function} for text in (answer, gold))
    if own and own == right and not _CODE.fullmatch(gold):
        return Grade(False, note="the value has the same words, with others around them or in another order")
    overlaps = own and right and (own <= right or right <= own)
    return Grade(False, note="the value is a part of the right one, or holds it" if overlaps else None)


def _time(text: str) -> int | None:
    """Minutes from midnight."""
    match = _TIME.fullmatch(_NAMED_TIMES.get(text.lower(), text))
    if not match or not (match["half"] or ":" in text):
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    return 60 * hour + int(match["minute"] or 0)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):  # an override may be any text
        return text
