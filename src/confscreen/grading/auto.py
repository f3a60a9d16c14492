"""The default grader, which picks another by the kind of right answer."""

from dataclasses import replace

from confscreen.grading.finals import gold_answer, marked_answer
from confscreen.grading.multiple_choice import by_choice, is_lettered, options_in_question, same_choice
from confscreen.grading.numbers.expressions import by_math, is_expression
from confscreen.grading.numbers.grader import by_number, compare, final_number, task_of
from confscreen.grading.numbers.quantities import only_quantity
from confscreen.grading.protocol import Gold, Grade, best_of
from confscreen.grading.text.grader import by_words, same_text


def by_kind(answer: str, gold: Gold) -> Grade:
    if options := gold.options or options_in_question(gold):
        return by_choice(answer, replace(gold, options=options))
    written = {gold_answer(alias): alias for alias in gold.aliases}
    worked = any(short != alias for short, alias in written.items())
    grade = _by_kind(answer, replace(gold, aliases=tuple(written)), worked)
    return replace(grade, alias=written[grade.alias]) if worked and grade.alias else grade


def same_kind(first: str, second: str, question: str, mode: str) -> bool:
    """Whether two answers agree. With no right answer to show the kind, they show it themselves."""
    short = [marked_answer(text) or text for text in (first, second)]
    if (chosen := same_choice(short[0], short[1], insist=mode == "choice")) is not None:
        return chosen
    numbers = [only_quantity(text) for text in short]
    formulas = [is_expression(text) and not number for text, number in zip(short, numbers, strict=True)]
    if mode in ("auto", "math") and any(formulas) and (mode == "math" or all(formulas)):
        return any(by_math(a, Gold((b,), question)).correct for a, b in (short, short[::-1]))
    task, like = task_of(question), numbers[0] or numbers[1]
    if mode in ("number", "math") or (mode == "auto" and (like or task.is_sum or task.counted)):
        one, other = (final_number(text, task, like) for text in (first, second))
        if one.chosen and other.chosen and not (one.hedged or other.hedged):
            return (
                compare(one, other.chosen, task, "").correct or compare(other, one.chosen, task, "").correct
            )
    return same_text(first, second, question)


def _by_kind(answer: str, gold: Gold, worked: bool) -> Grade:
    if is_lettered(answer, gold.aliases):
        return by_choice(answer, gold)
    numbers = tuple(alias for alias in gold.aliases if only_quantity(alias))
    others = tuple(alias for alias in gold.aliases if alias not in numbers)
    # Among a trivia item's many aliases, one that looks like a formula is a name.
    if others and (worked or all(map(is_expression, others))) and not all(map(str.isalpha, others)):
        return by_math(answer, gold)
    grades = [by_words(answer, replace(gold, aliases=others))] if others else []
    if numbers:
        grades.append(by_number(answer, replace(gold, aliases=numbers)))
    return best_of(grades)
