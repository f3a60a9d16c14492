"""A results file whose gold answers are classes or objects, or say that an item has no answer."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from confscreen.config.items_and_imports import DEFAULT_GRADING, Roles
from confscreen.core.answer_form import REFUSAL, UNANSWERABLE, AnswerForm
from confscreen.core.items import Item
from confscreen.core.json_members import members, value_text
from confscreen.core.trials import CLASS
from confscreen.errors import UserError
from confscreen.grading.classes import class_key, class_of, classes_among, is_closed, spelt_class
from confscreen.grading.fields import same_value
from confscreen.grading.protocol import Grade
from confscreen.ingest.answer_forms import in_form, predicted_class, read_bare
from confscreen.ingest.items.prompt_columns import unprinted
from confscreen.ingest.to_trials import Answers, grade_reading
from confscreen.reading.result import WITHHELD, Reading
from confscreen.tables.table import listed

Columns = dict[str, Any]  # of one group of rows, as `assemble` takes them
Part = tuple[Columns, Answers | None]
FEW_STRAYS = 0.1  # of all answers
MOST_STRAYS = 0.75  # of the wrong answers. To an open question, hardly any of them is another's gold answer


def form_of(parts: Sequence[Part], options: Roles, name: str, *, has_options: bool) -> AnswerForm:
    """One for all of a file's groups."""
    if has_options or all("answer" not in own and not read for own, read in parts):
        return AnswerForm()
    for own, read in parts:
        if read and read.grades is not None and options.grading is None:
            _check_lists_are_no_sets(own, read.grades, name)
    gold = (aliases or () for own, _ in parts for aliases in _values(own, "aliases"))
    refusal = REFUSAL if any(UNANSWERABLE in aliases for aliases in gold) else None
    return AnswerForm(_classes(parts, options, name), refusal)


def with_form(own: Columns, read: Answers | None, form: AnswerForm, grading: str) -> Part:
    """With each row's class or refusal. The rules' grades are made anew, and a file's own labels stand."""
    if read and read.grades is not None and grading == DEFAULT_GRADING and (whole := _as_objects(own, read)):
        return own, whole
    if form == AnswerForm():
        return own, read
    statuses = _values(own, "status")
    if read and read.grades is not None:
        texts = _values(own, "answer" if "answer" in own else "reply")
        asked = zip(_values(own, "question"), _values(own, "aliases"), strict=True)
        items = [Item("", question or "", tuple(aliases or ()), form=form) for question, aliases in asked]
        readings = list(map(in_form, read.readings, [text or "" for text in texts], items))
        rows = zip(items, readings, statuses, strict=True)
        grades = [None if status else grade_reading(item, reading, grading) for item, reading, status in rows]
        named = list(map(predicted_class, readings, items))
        return {**own, CLASS: named}, replace(read, readings=readings, grades=grades)
    answers = _answers(own, read)
    seen = {answer: read_bare(answer, form) for answer in set(answers) if answer}
    classes = {answer: r.answer for answer, r in seen.items() if r.answer in form.classes}
    withheld = {answer: str(r.status) for answer, r in seen.items() if r.status in WITHHELD}
    named = [classes.get(answer or "") for answer in answers]
    statuses = [
        status or withheld.get(answer or "") for status, answer in zip(statuses, answers, strict=True)
    ]
    return {**own, CLASS: named, "status": pa.array(statuses, pa.string())}, read


def _as_objects(own: Columns, read: Answers) -> Answers | None:
    """A row has one confidence, so where its gold answer is a JSON object, every field must be right.

    The fields are those of any row, since a gold object may leave out what is absent.
    """
    gold = [aliases[0] if aliases else "" for aliases in _values(own, "aliases")]
    objects = {text: _object_in(text) if text.startswith("{") else None for text in set(gold) if text}
    keys = sorted({key for found in objects.values() for key in found or ()})
    if not keys or None in objects.values():
        return None
    readings, grades = list[Reading](), list[Grade | None]()
    texts = _values(own, "answer" if "answer" in own else "reply")
    for reading, text, right, status in zip(read.readings, texts, gold, _values(own, "status"), strict=True):
        given, wanted = _object_in((text or "")[reading.trace_end :]), objects.get(right)
        if given is None or wanted is None or reading.cut_off or status:
            readings.append(reading)
            grades.append(None)
            continue
        answer = {key: value for key, value in given.items() if key in keys}
        correct = same_value(answer, wanted)
        readings.append(replace(reading, answer=value_text(answer), note=None))
        grades.append(Grade(correct, right if correct else None, settled=correct))
    return replace(read, readings=readings, grades=grades)


def _object_in(text: str) -> dict[str, Any] | None:
    """A whole text that is one, also as pandas prints it. Failing that, the first JSON object in it."""
    whole = unprinted(f"[{text}]") if text.lstrip().startswith("{") else None
    if isinstance(whole, list) and len(whole) == 1 and isinstance(whole[0], dict):
        with suppress(TypeError, ValueError):  # it holds what JSON cannot
            text = json.dumps(whole[0])
        if not whole[0]:
            return {}
    found = members(text)
    inner = tuple(f"{key}." for key, member in found.items() if isinstance(member.value, dict))
    return {key: member.value for key, member in found.items() if not key.startswith(inner)} or None


def _check_lists_are_no_sets(own: Columns, grades: Sequence[Grade | None], name: str) -> None:
    """A list of gold answers means that any one will do, which would misgrade a set of labels."""
    rows = zip(map(unprinted, _values(own, "answer")), _values(own, "aliases"), grades, strict=True)
    lists = [(given, gold, graded) for given, gold, graded in rows if isinstance(given, list) and gold]
    if 2 * len(lists) <= len(grades) or not any(len(given) > 1 < len(gold) for given, gold, _ in lists):
        return
    for given, gold, graded in lists:
        same = {class_key(value_text(entry)) for entry in given} == set(map(class_key, gold))
        if graded and graded.correct != same:
            raise UserError(
                f"{name} has lists as answers and as gold answers ({listed(gold)}). If all entries must be "
                "given, add a column of correctness. If any one will do, give --grading auto."
            )


def _classes(parts: Sequence[Part], options: Roles, name: str) -> tuple[str, ...]:
    if isinstance(options.classes, tuple):
        given = {answer for part in parts for answer in _answers(*part) if answer}
        if given and not any(class_of(answer, options.classes) for answer in given):
            raise UserError(
                f"{name} answers {listed(sorted(given))}, but the classes are "
                f"{listed(options.classes)}. Write both alike."
            )
        return options.classes
    if not options.classes or options.grading not in (None, DEFAULT_GRADING, "exact"):
        return ()
    labels: Counter[str] = Counter()
    for part in parts:
        labels |= _labels(*part)  # not their sum, since models answer the same items
    if not is_closed(labels.elements()) or any(label.startswith("{") for label in labels):
        return ()
    classes = classes_among(labels.elements())
    return classes if _answers_keep_to(classes, parts) else ()


def _labels(own: Columns, read: Answers | None) -> Counter[str]:
    """The gold answers of the distinct items or, where the file has none, their answers."""
    ids, clusters, gold = (_values(own, name) for name in ("item_id", "cluster", "aliases"))
    given = gold if any(gold) else [[answer] if answer else None for answer in _answers(own, read)]
    if any(len(aliases or ()) > 1 for aliases in given):
        return Counter()
    rows = zip(ids, clusters, given, strict=True)
    labels = Counter(aliases[0] for name, cluster, aliases in rows if aliases and cluster in (None, name))
    del labels[UNANSWERABLE]
    return labels


def _answers_keep_to(classes: tuple[str, ...], parts: Sequence[Part]) -> bool:
    """Gold answers also repeat where a few open questions were asked many times."""
    total = strays = wrong = 0
    for own, read in parts:
        gold = (aliases and aliases[0] for aliases in _values(own, "aliases"))
        rows = Counter(zip(_answers(own, read), gold, _values(own, "correct"), strict=True))
        for (answer, right, correct), count in rows.items():
            if answer and right != UNANSWERABLE:
                name = class_of(answer, classes)
                if correct and not name:  # the file's labels know of more right answers than these
                    return False
                total += count
                strays += count if name is None else 0
                wrong += count if name is None or name != spelt_class(right or name, classes) else 0
    return strays <= max(FEW_STRAYS * total, MOST_STRAYS * wrong)


def _answers(own: Columns, read: Answers | None) -> list[str | None]:
    if "answer" in own or not read:
        return _values(own, "answer")
    return [reading.answer if reading.gradable else None for reading in read.readings]


def _values(own: Columns, name: str) -> list[Any]:
    return list(own[name].to_pylist()) if name in own else [None] * len(own["item_id"])
