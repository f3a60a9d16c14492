"""The grader for multiple choice, with one right option or a set of them."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from confscreen.errors import UserError
from confscreen.grading.protocol import Gold, Grade
from confscreen.grading.text.answer_words import Answer
from confscreen.grading.text.grader import by_words
from confscreen.grading.text.normalising import fold, words_of
from confscreen.grading.text.whole_match import whole_phrase

LETTERS = 10  # without the options, only A to J are taken for their letters
_LETTERED = re.compile(r"\(?[A-J](?:\)?\Z|\) \S)")
_LABELLED = re.compile(r"\(?([A-Z])[).:] +(\S[^\n]*)")
_LISTED = re.compile(r"(?<!\S)\(?([A-J])[).:] +(.{1,200}?)(?=,? +\(?[A-J][).:] |\n|\Z)")


def by_choice(text: str, gold: Gold) -> Grade:
    aliases, options = gold.aliases, list(gold.options)
    if len(options) > len(ascii_uppercase):
        raise UserError(
            f"An item has {len(options)} options. Give at most {len(ascii_uppercase)}, one per letter."
        )
    count = len(options) or len(ascii_uppercase)
    right = {way: alias for alias in reversed(aliases) for way in _ways(alias, options, count)}
    if not right:
        raise UserError(
            f"The right answer {aliases[0]!r} is none of the options. Give an option's letter or text."
        )
    chosen = frozenset(picked(text, options, count))
    if not chosen and not options and (texts := [a for a in aliases if named_letter(a, count) is None]):
        return by_words(text, Gold(tuple(label[2] if (label := _LABELLED.match(a)) else a for a in texts)))
    if not chosen:
        return Grade(False, note="the answer names no option")
    singles = [right.get(frozenset([index])) for index in chosen]
    hedged = len(chosen) > 1 and " or " in text.partition("\n")[0]
    alias = (None if hedged else right.get(chosen)) or (singles[0] if all(singles) else None)
    note = None
    if _disagrees(text, options or _listed(gold)) or any(_disagrees(a, options) for a in aliases):
        note = "an option's letter and its text disagree"
    elif not alias and (any(singles) or chosen in right):
        note = "the answer names several options"
    return Grade(alias is not None, alias, note, settled=not note)


def is_lettered(answer: str, aliases: Sequence[str]) -> bool:
    """Whether both sides are letters of options, though the item lists none: "B) Vitamin C" answers B."""
    sets = all(_LETTERED.match(alias) or _is_letter_set(alias) for alias in aliases)
    # "BACD" for "ABCD" is another order, and no set.
    ordered = answer.isalpha() and len(answer) > 1 and not _is_letter_set(answer)
    return sets and not ordered and bool(picked(answer, [], LETTERS))


def options_in_question(gold: Gold) -> tuple[str, ...]:
    """The options that a question lists as "A) text", if the right answer is among them."""
    listed = _LISTED.findall(gold.question)
    texts = tuple(text for _, text in listed)
    if len(listed) < 2 or "".join(letter for letter, _ in listed) != ascii_uppercase[: len(listed)]:
        return ()
    return texts if any(_ways(alias, texts, len(texts)) for alias in gold.aliases) else ()


def same_choice(first: str, second: str, insist: bool) -> bool | None:
    """None unless both answers pick letters, and one is nothing else or the task is known to have options."""
    if not (insist or is_lettered(first, [second]) or is_lettered(second, [first])):
        return None
    one, other = (picked(text, [], len(ascii_uppercase)) for text in (first, second))
    return one == other if one and other else None


def _ways(alias: str, options: Sequence[str], count: int) -> list[frozenset[int]]:
    """Each set of options that the alias makes right."""
    if (letter := named_letter(alias, count)) is not None:
        return [frozenset([letter])]
    if same := named_text(alias, options):
        return [frozenset([index]) for index in same]
    letters = letter_list(alias) or (picked(alias, [], count) if _LABELLED.match(alias) else ())
    return [frozenset(letters)] if letters and max(letters) < count else []


def _is_letter_set(text: str) -> bool:
    """Letters in their order, as "A, C" or "AC". In any other order, the order is the point."""
    letters = letter_list(text)
    return bool(letters) and letters == sorted(set(letters)) and letters[-1] < LETTERS


def _listed(gold: Gold) -> list[str]:
    """The options' texts, as far as the question or an alias gives them beside their letters."""
    texts = dict(_LISTED.findall("\n".join([gold.question, *gold.aliases])))
    return [texts.get(letter, "") for letter in ascii_uppercase[:LETTERS]]


def _disagrees(text: str, options: Sequence[str]) -> bool:
    """Whether a letter stands beside the text of another option, and not its own."""
    label = _LABELLED.search(text)
    if not label or not any(options) or (label.start() and text[label.start() - 1].isalnum()):
        return False
    named = set(named_text(label[2], options)) or mentioned(label[2], options)
    return bool(named) and ascii_uppercase.index(label[1]) not in named and not named_text(text, options)


_ALONE = re.compile(r"[\W_]*(?:option |choice )?([a-z])[\W_]*", re.I)
_OPENS = re.compile(r"[\s\"'(\[]{0,9}(?:([A-Z])(?: ?[)\]:\n]|[.,] | [-–—(]| is\b| because\b)|([a-z])\))")
_NAMED = re.compile(
    r"(?i:\b(?:option|choice|letter|answer|it is|it's|choose|pick|with)):? {1,3}\(?([A-Z])(?![\w'])"
    # "A" and "I" are words too.
    r"(?:(?<![AI])|(?! (?!is\b|because\b)[a-z]))"
)
_BRACKETED = re.compile(r"(?<![\w)])\(?([A-Z])\)")
_LIST = r"[A-Z]\)?(?:(?:,? (?:and|or|&) |[,;] ?| ?[/+] ?| |', ')\(?[A-Z]\)?){1,25}"
_SEVERAL = re.compile(rf"\W{{0,9}}(?:[Bb]oth |[Ee]ither )?({_LIST}|[A-J]{{2,10}})[^\w+-]{{0,9}}")
_NAMED_SEVERAL = re.compile(rf"(?i:\b(?:options?|choices?)(?: is| are)?):? \(?({_LIST})(?! ?[\w'])")
_ANOTHER = re.compile(r"(?:\n|, | and | or )\(?[A-Z]\)")
_DENIED = re.compile(r"(?:\bnot|n't|\bthan)(?: option| choice)? {1,3}\(?\Z", re.I)
_DISMISSED = re.compile(r"\)? is(?: not|n't| incorrect| wrong)")


def named_letter(text: str, count: int) -> int | None:
    """The option that a text is the letter of, as "B" or "(b)"."""
    alone = _ALONE.fullmatch(fold(text)) if len(text) < 40 else None
    index = ascii_uppercase.index(alone[1].upper()) if alone else count
    return index if index < count else None


def named_text(text: str, options: Sequence[str]) -> list[int]:
    """The options that a text equals: letter for letter or, failing that, word for word."""
    same = [index for index, option in enumerate(options) if option.strip() == text.strip()]
    same = same or [index for index, option in enumerate(options) if _plain(option) == _plain(text)]
    keys = [word.key for word in words_of(text)]
    return same or [i for i, o in enumerate(options) if keys and [w.key for w in words_of(o)] == keys]


def letter_list(text: str) -> list[int]:
    """The options that a text is two or more letters of, as "A and C", "a, c" or "AC"."""
    capitals = re.sub(r"\b[a-j]\b", lambda m: m[0].upper(), text) if len(text) < 120 else ""
    several = _SEVERAL.fullmatch(capitals)
    return [ascii_uppercase.index(letter) for letter in re.findall("[A-Z]", several[1])] if several else []


def picked(text: str, options: Sequence[str], count: int) -> set[int]:
    """The options that an answer picks among the first `count`. A letter overrules the text beside it."""
    if (letter := named_letter(text, count)) is not None:
        return {letter}
    if same := named_text(text, options):
        return set(same)
    plain = fold(text)
    listed = _NAMED_SEVERAL.search(plain)
    if several := letter_list(listed[1] if listed else re.split(r"\n\n|\. | because ", plain)[0]):
        return set(several)
    lines = [_OPENS.match(line) for line in plain.strip().splitlines()[:27]]
    if len(lines) > 1 and all(line and len(line.string) < 80 for line in lines):  # an option a line
        return {ascii_uppercase.index((line[1] or line[2]).upper()) for line in lines if line}
    opening = [match] if (match := _OPENS.match(plain)) and not _ANOTHER.search(plain) else []
    for matches in (opening, _NAMED.finditer(plain), _BRACKETED.finditer(plain)):
        letters = {ascii_uppercase.index((m[1] or m[2]).upper()) for m in matches if _is_asserted(m)}
        if letters := {index for index in letters if index < count}:
            return letters
    return mentioned(text, options)


def _plain(text: str) -> str:
    return "".join(fold(text).casefold().split()).rstrip(".")


def _is_asserted(match: re.Match[str]) -> bool:
    start, end = match.span(match.lastindex or 0)
    denied = _DENIED.search(match.string, max(0, start - 20), start)
    return not (denied or _DISMISSED.match(match.string, end))


def mentioned(text: str, options: Sequence[str]) -> set[int]:
    """The options whose text stands in the answer, other than inside a longer option."""
    answer, words = Answer(text), [words_of(option) for option in options]
    found = {i for i, option in enumerate(words) if option and whole_phrase(answer, option)}
    return {i for i in found if not any(whole_phrase(Answer(options[j]), words[i]) for j in found - {i})}
