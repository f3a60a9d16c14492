"""Holding a reading to its item's form, for a study, a results file and a policy alike."""

from dataclasses import replace

from confscreen.core.answer_form import AnswerForm
from confscreen.core.items import Item
from confscreen.grading.classes import class_of, spelt_class
from confscreen.grading.refusals import is_refusal
from confscreen.reading.answer.json_object import Member, members, value_text
from confscreen.reading.result import Reading, Status

NO_CLASS = "the answer is none of the classes"
REFUSED = "the model says that it cannot answer"


def in_form(reading: Reading, text: str, item: Item, key: str | None = None) -> Reading:
    """`reading` is the parser's, of `text`. `key` is the one that holds the answer, if the reply is JSON."""
    if key and (found := members(text, reading.trace_end)):
        reading = _of_member(reading, found[key]) if key in found else _without_answer(reading, f"no `{key}`")
    elif known := tuple(filter(None, (*item.form.classes, item.form.refusal))):
        reading = _where_a_class_stands(reading, text, known)
    return checked(reading, item)


def read_bare(answer: str, form: AnswerForm) -> Reading:
    """An answer that an application or a file has already taken out of its reply."""
    return checked(Reading(answer, None, Status.SUCCESS, gradable=True), Item("", "", (), form=form))


def checked(reading: Reading, item: Item) -> Reading:
    """The class that the answer is, or the status of one that no policy passes on."""
    form, answer = item.form, reading.answer
    if not (reading.gradable and answer):
        return reading
    if form.classes and (name := class_of(answer, form.classes, item.question)):
        return replace(reading, answer=name)
    if form.refusal and is_refusal(answer, form.refusal):
        return replace(reading, status=Status.NOT_ATTEMPTED, note=REFUSED)
    return replace(reading, status=Status.NO_CLASS, note=NO_CLASS) if form.classes else reading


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
