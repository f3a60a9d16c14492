"""Holding a reading to its item's form, for a study, a results file and a policy alike."""

from dataclasses import replace

from confscreen.core.answer_form import ABSENT, AnswerForm
from confscreen.core.items import Item
from confscreen.core.json_members import Member, members, value_text
from confscreen.grading.classes import class_of, spelt_class
from confscreen.grading.fields import amount, is_absent
from confscreen.grading.refusals import is_refusal
from confscreen.reading.result import WITHHELD, Reading, Status
from confscreen.tables.table import name_key

NO_CLASS = "the answer is none of the classes"
REFUSED = "the model says that it cannot answer"


def in_form(reading: Reading, text: str, item: Item, key: str | None = None) -> Reading:
    """`reading` is the parser's, of `text`. `key` is the one that holds the answer, if the reply is JSON."""
    if item.part:
        return _of_field(reading, members(text, reading.trace_end), item)
    if key and (found := members(text, reading.trace_end)):
        reading = _of_member(reading, found[key]) if key in found else _without_answer(reading, f"no `{key}`")
    elif known := tuple(filter(None, (*item.form.classes, item.form.refusal))):
        reading = _where_a_class_stands(reading, text, known)
    return checked(reading, item)


def _of_field(reading: Reading, found: dict[str, Member], item: Item) -> Reading:
    assert item.part
    name, kind = item.part.name, item.part.schema["type"]
    member = found.get(name) or next((found[key] for key in found if name_key(key) == name_key(name)), None)
    inside = (own for key, own in found.items() if name.startswith(f"{key}.") and is_absent(own.value))
    member = member or next(inside, None)  # where an object is null, so is each key of it
    if member is None:
        return _without_answer(reading, f"no whole `{name}`")
    answer = ABSENT if is_absent(member.value) else value_text(member.value)
    reading = _answered(replace(reading, gradable=False), answer, member.span)
    fits = {
        "array": isinstance(member.value, list),
        "object": isinstance(member.value, dict),
        "boolean": answer in ("true", "false"),
        "number": amount(answer) is not None,
        "string": not isinstance(member.value, list | dict),
    }
    if answer == ABSENT or fits[kind]:
        return checked(reading, item)
    return replace(reading, status=Status.NO_CLASS, note="the value is not of the field's kind")


def read_bare(answer: str, form: AnswerForm) -> Reading:
    """An answer that an application or a file has already taken out of its reply."""
    return checked(Reading(answer, None, Status.SUCCESS, gradable=True), Item("", "", (), form=form))


def checked(reading: Reading, item: Item) -> Reading:
    """The class that the answer is, or the status of one that no policy passes on."""
    form, answer = item.form, reading.answer
    if not (reading.gradable and answer):
        return reading
    classes = item.part.classes if item.part and answer != ABSENT else form.classes
    if classes and (name := class_of(answer, classes, item.question)):
        return replace(reading, answer=name)
    if form.refusal and is_refusal(answer, form.refusal):
        return replace(reading, status=Status.NOT_ATTEMPTED, note=REFUSED)
    return replace(reading, status=Status.NO_CLASS, note=NO_CLASS) if classes else reading


def predicted_class(reading: Reading, item: Item) -> str | None:
    if not (reading.gradable and reading.answer) or reading.status in WITHHELD:
        return None
    if item.part:
        return item.part.class_of(reading.answer)
    return reading.answer if item.form.classes else None


def _where_a_class_stands(reading: Reading, text: str, classes: tuple[str, ...]) -> Reading:
    """The parser knows no classes. One may look like no answer, or stand under any key."""
    body = text[reading.trace_end :].lstrip()
    if body and not reading.cut_off and spelt_class(body, classes):
        start = len(text) - len(body)
        return _answered(reading, body.rstrip(), (start, start + len(body.rstrip())))
    if reading.answer is None:
        found = members(text, reading.trace_end).values()
        named = {name: m for m in found if (name := spelt_class(value_text(m.value), classes))}
        if len(named) == 1:
            return _of_member(reading, *named.values())
    return reading


def _of_member(reading: Reading, member: Member) -> Reading:
    if member.value is None or not value_text(member.value):
        return _without_answer(reading, "an empty answer")
    return _answered(reading, value_text(member.value), member.span)


def _answered(reading: Reading, answer: str, span: tuple[int, int]) -> Reading:
    if not reading.gradable:  # the parser's status and note were of the answer that it missed
        reading = replace(reading, status=Status.SUCCESS, note=None)
    return replace(reading, answer=answer, answer_spans=(span,), gradable=True)


def _without_answer(reading: Reading, lack: str) -> Reading:
    status = Status.TRUNCATED if reading.cut_off else Status.NO_ANSWER
    note = f"the reply's JSON has {lack}"
    return replace(reading, answer=None, answer_spans=(), gradable=False, status=status, note=note)
