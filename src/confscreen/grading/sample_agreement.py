"""Whether two sampled answers agree. With no right answer to show their kind, they show it themselves."""

from collections.abc import Sequence

from confscreen.grading.multiple_choice import picked, same_choice
from confscreen.grading.numbers.expressions import by_math, is_expression
from confscreen.grading.numbers.grader import claimed_number, compare, problem_of
from confscreen.grading.numbers.quantities import only_quantity
from confscreen.grading.parts import by_parts
from confscreen.grading.protocol import Gold, Grade
from confscreen.grading.symbols import symbols_differ
from confscreen.grading.text.grader import same_text
from confscreen.reading.answer.finder import final_answer


def same_final_answer(first: str, second: str, question: str, mode: str, options: Sequence[str]) -> bool:
    finals = [final_answer(text, question) for text in (first, second)]
    if options and mode not in ("number", "math"):
        picks = [picked(text, options, len(options)) for text in finals]
        return bool(picks[0]) and picks[0] == picks[1]
    if (chosen := same_choice(finals[0], finals[1], insist=mode == "choice")) is not None:
        return chosen
    if any(symbols_differ(a, b, is_formula=is_expression(b)) for a, b in (finals, finals[::-1])):
        return False
    if in_parts := by_parts(finals[0], finals[1], lambda a, b: Grade(same_final_answer(a, b, "", mode, ()))):
        return in_parts.correct
    numbers = [only_quantity(text) for text in finals]
    formulas = [is_expression(text) and not number for text, number in zip(finals, numbers, strict=True)]
    if mode in ("auto", "math") and any(formulas) and (mode == "math" or all(formulas)):
        return any(by_math(a, Gold((b,), question)).correct for a, b in (finals, finals[::-1]))
    task, like = problem_of(question), numbers[0] or numbers[1]
    if mode in ("number", "math") or (mode == "auto" and (like or task.is_sum or task.counted)):
        results = [final_answer(text, question, numeric=True) for text in (first, second)]
        one, other = (claimed_number(result, task, like) for result in results)
        if one.chosen and other.chosen and not (one.hedged or other.hedged):
            return any(compare(a, b, task, "").correct for a, b in ((one, other.chosen), (other, one.chosen)))
    return same_text(finals[0], finals[1], question)
