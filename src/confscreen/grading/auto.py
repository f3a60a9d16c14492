"""The default grader, which picks another by the kind of right answer."""

from dataclasses import replace

from confscreen.grading.multiple_choice import by_choice, is_lettered, options_in_question
from confscreen.grading.numbers.expressions import by_math, is_algebra, is_expression
from confscreen.grading.numbers.grader import by_number
from confscreen.grading.numbers.quantities import only_quantity
from confscreen.grading.protocol import Gold, Grade, best_of
from confscreen.grading.text.grader import by_words


def by_kind(answer: str, gold: Gold) -> Grade:
    if options := gold.options or options_in_question(gold):
        return by_choice(answer, replace(gold, options=options))
    if is_lettered(answer, gold.aliases):
        return by_choice(answer, gold)
    numbers = tuple(alias for alias in gold.aliases if only_quantity(alias))
    others = tuple(alias for alias in gold.aliases if alias not in numbers)
    # Among a trivia item's many aliases, one that looks like a formula is a name.
    if others and (gold.worked or all(map(is_expression, others))) and not all(map(str.isalpha, others)):
        return by_math(answer, gold)
    grades = [by_words(answer, replace(gold, aliases=others))] if others else []
    if numbers and is_algebra(answer):
        grades.append(Grade(False, note="the answer is an expression, and not a number"))
    elif numbers:
        grades.append(by_number(answer, replace(gold, aliases=numbers)))
    return best_of(grades)
