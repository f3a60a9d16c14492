"""The table of graders, and the way in to them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from confscreen.errors import UserError
from confscreen.grading.protocol import Gold, Grade, Grader, best_of
from confscreen.grading.symbols import symbols_differ
from confscreen.grading.user_grader import by_own, source_file

GRADERS = {
    "auto": "confscreen.grading.auto:by_kind",
    "words": "confscreen.grading.text.grader:by_words",
    "exact": "confscreen.grading.text.grader:exactly",
    "choice": "confscreen.grading.multiple_choice:by_choice",
    "number": "confscreen.grading.numbers.grader:by_number",
    "math": "confscreen.grading.numbers.expressions:by_math",
}
_OWN = re.compile(r"\w+(?:\.\w+)*:\w+(?:\.\w+)*")
LONGEST_ANSWER = 6000  # characters; of a longer answer, the two ends are graded


def check_grading(mode: str) -> None:
    """Refuse an unknown grader without importing any."""
    grader_file(mode)


def grader_file(mode: str) -> Path | None:
    """The source file of a user's own grader, or None for one of ours. Nothing is imported."""
    return source_file(mode) if _is_own(mode) else None


def grade(
    answer: str | None,
    aliases: Iterable[str] | str,
    question: str | None = None,
    *,
    mode: str = "auto",
    options: Sequence[str] | None = None,
) -> Grade:
    """Grades an answer, or a worked solution's final one, against the accepted forms of the right answer.

    `mode` "auto" goes by the kind of right answer. "words", "exact", "choice", "number" and "math" name
    one grader, and "module:function" your own. `options` makes the item multiple choice. With `question`,
    words and numbers that the answer merely repeats earn nothing.
    """
    is_own = _is_own(mode)
    given = [aliases] if isinstance(aliases, str | int | float | None) else aliases
    accepted = [str(alias) for alias in given if alias is not None and str(alias).strip()]
    if not accepted:
        raise UserError("There is no alias to grade against. Give at least one right answer.")
    text = "" if answer is None else str(answer).strip()
    gold = Gold(tuple(accepted), question or "", () if options is None else tuple(map(str, options)))
    return by_own(mode, text, gold) if is_own else _by_final_answers(text, gold, mode)


def same_answer(
    first: str, second: str, question: str | None = None, *, mode: str = "auto", options: Sequence[str] = ()
) -> bool:
    """Whether two sampled answers agree."""
    from confscreen.grading.sample_agreement import same_final_answer

    _is_own(mode)  # refuses an unknown one
    if not (first.strip() and second.strip()):
        return False
    if mode in ("auto", "words", "choice", "number", "math") or (options and mode == "exact"):
        return same_final_answer(_ends(first.strip()), _ends(second.strip()), question or "", mode, options)
    pairs = ((first, second), (second, first))
    return any(grade(a, [b], question, mode=mode, options=options).correct for a, b in pairs)


def _by_final_answers(text: str, gold: Gold, mode: str) -> Grade:
    """Compares the final answers that reading finds on both sides. `words` and `exact` take all the text."""
    from confscreen.grading.multiple_choice import is_lettered
    from confscreen.grading.numbers.quantities import only_quantity
    from confscreen.reading.answer.finder import final_answer, solution_result
    from confscreen.reading.sentences import sentences

    written = {solution_result(alias): alias for alias in gold.aliases}
    gold = replace(gold, aliases=tuple(written), worked=not written.keys() <= set(gold.aliases))
    numeric = mode == "number" or (not gold.options and all(map(only_quantity, written)))
    # A title may read like a mark: "The Answer Is No".
    is_alias = text.casefold() in map(str.casefold, written)
    final = text if is_alias else final_answer(text, gold.question, numeric=numeric)
    if mode in ("words", "exact"):
        by_letter = gold.options or (mode == "words" and is_lettered(final, gold.aliases))
        mode, final = ("choice", final) if by_letter else (mode, text)
    grader = partial(_compared, mode=mode)
    verdict = grader(_ends(final), gold)
    if len(final) > LONGEST_ANSWER and not verdict.settled:
        verdict = replace(verdict, note="the answer is very long, and only its start and end were graded")
    # With no question to go by, what looks like working may be prose that opens with its answer.
    may_be_prose = numeric and final != text and not (gold.question or verdict.correct)
    opening = "".join(sentences(_ends(text))[:1]) if may_be_prose else ""
    if opening and "=" not in opening and grader(opening, gold).correct:
        return Grade(False, note="the right number stands beside the final one")
    return replace(verdict, alias=written.get(verdict.alias or "", verdict.alias))


def _compared(answer: str, gold: Gold, mode: str) -> Grade:
    """By the mode's grader, with an answer's parts in their order, and minding its symbols."""
    from confscreen.grading.multiple_choice import is_lettered
    from confscreen.grading.parts import by_parts

    def part(own: str, right: str) -> Grade:
        return _minding_symbols(own, Gold((right,), worked=gold.worked), mode)

    in_parts: dict[str, Grade] = {}
    if mode not in ("exact", "choice") and not gold.options:
        # The roots of an equation come in any order.
        aliases = [
            alias for alias in gold.aliases if not (gold.worked or mode == "math") or _has_parts(alias)
        ]
        found = {alias: by_parts(answer, alias, part) for alias in aliases}
        in_parts = {
            alias: grade for alias, grade in found.items() if grade and not is_lettered(answer, [alias])
        }
    whole = tuple(alias for alias in gold.aliases if alias not in in_parts)
    grades = [_minding_symbols(answer, replace(gold, aliases=whole), mode)] if whole else []
    return best_of([*grades, *in_parts.values()])


def _has_parts(alias: str) -> bool:
    return ";" in alias or alias.lstrip().startswith(("(a)", "a)", "(i)"))


def _minding_symbols(answer: str, gold: Gold, mode: str) -> Grade:
    from confscreen.grading.numbers.expressions import is_expression

    grader: Grader = resolve_name(GRADERS[mode])
    while (verdict := grader(answer, gold)).correct and (alias := verdict.alias):
        is_formula = mode in ("auto", "math") and verdict.settled and (gold.worked or is_expression(alias))
        if alias not in gold.aliases or not symbols_differ(answer, alias, is_formula=is_formula):
            break
        gold = replace(gold, aliases=tuple(other for other in gold.aliases if other != alias))
        if not gold.aliases or gold.options or mode == "number":
            return Grade(False)
    return verdict


def _is_own(mode: str) -> bool:
    if mode not in GRADERS and not _OWN.fullmatch(mode):
        raise UserError(
            f"Unknown grading mode {mode!r}. Use one of: {', '.join(GRADERS)}, or module:function."
        )
    return mode not in GRADERS


def _ends(text: str) -> str:
    if len(text) <= LONGEST_ANSWER:
        return text
    half = LONGEST_ANSWER // 2 - 1
    return text[:half].rsplit(" ", 1)[0] + "\n" + text[-half:].split(" ", 1)[-1]
