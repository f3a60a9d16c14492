"""Where an answer asserts an alias as it stands."""

from confscreen.grading.text.answer_words import Answer, Words
from confscreen.grading.text.normalising import Word
from confscreen.grading.text.word_lists import KINDS, QUALIFIERS, TITLES


def whole_phrase(answer: Answer, alias: Words) -> tuple[int, int] | None:
    """The first place where the alias stands in the answer, and is asserted."""
    from_question = all(word.key in answer.asked for word in alias)
    for start, end in answer.occurrences(alias):
        if end - start == len(answer.words):
            return start, end
        asserted = is_asserted(answer, start, end, alias[0], alias)
        if asserted and (not from_question or answer.picks(start, end)):
            return start, end
    return None


def is_asserted(answer: Answer, start: int, end: int, first: Word, alias: Words) -> bool:
    """Whether words that match the alias from its word `first` on are meant as that, and as the answer."""
    return not (
        (answer.words[start].negated and not first.negated)
        or _is_qualified(answer, start, first, alias)
        or _is_everyday_word(answer, start, end)
        or _is_in_longer_name(answer, start, end, alias)
        or _is_dismissed(answer, end)
        or _is_one_of_two(answer, start, end)
    )


def initials(answer: Answer, alias: Words) -> bool:
    """One side is the other's initials in capitals: "UK" and "United Kingdom"."""
    for short, long in ((answer.claims, alias), (alias, answer.claims)):
        words = [word for word in long if not word.is_function] if short and short[0].capital else []
        letters = "".join(word.text for word in short)
        if len(words) > 1 and all(word.capital and not word.is_number for word in [*words, *short]):
            spelt = len(letters) > 2 or letters in ("uk", "us", "un", "eu")
            if spelt and letters == "".join(word.text[0] for word in words):
                return True
    return False


def _is_qualified(answer: Answer, index: int, first: Word, alias: Words) -> bool:
    """Whether the answer has "West Virginia" for "Virginia", or "G major" for "A major"."""
    before = answer.before(index)
    if before is None or any(word.key == before.key for word in alias):
        return False
    in_name = before.capital and answer.words[index].capital and before.key not in answer.asked
    for_a = (before.is_initial or before.is_number) and before.key not in ("a", "1")
    replaces_a = for_a and first.article == "a" and not answer.words[index].article
    return replaces_a or (in_name and before.text in QUALIFIERS)


def _is_in_longer_name(answer: Answer, start: int, end: int, alias: Words) -> bool:
    """Whether a word stands where the alias has "the" or "in": "Sun Tzu" for "the Sun"."""
    *lead, last = alias
    if last.key[0].isdigit() or not (last.article or lead) or not all(word.is_function for word in lead):
        return False
    if answer.words[start].article and last.capital:
        return False
    around = answer.new(list(filter(None, (answer.before(start), answer.after(end - 1)))))
    added = [word for word in around if word.text not in KINDS and word.text not in TITLES]
    in_name = answer.words[start].capital and any(word.capital for word in added)
    return in_name or (bool(added) and answer.is_bare(alias) and not answer.words[0].article)


def _is_everyday_word(answer: Answer, start: int, end: int) -> bool:
    """Whether a match is the pronoun in "tell us", say, and not the alias "US"."""
    first = answer.words[start]
    if end - start > 2 or not all(word.is_function for word in answer.words[start:end]):
        return False
    if first.opens_sentence:
        return answer.after(end - 1) is not None and not first.is_acronym
    return not (first.capital or first.gap.endswith(('"', "'", "“")))


def _is_dismissed(answer: Answer, end: int) -> bool:
    """Whether the match goes on "is wrong", or denies what the question asks: "is not the capital"."""
    rest = answer.words[end : end + 3]
    if len(rest) < 2 or rest[0].text not in ("is", "was", "are") or not rest[0].is_attached:
        return False
    if rest[1].text != "not":
        return rest[1].text in ("wrong", "incorrect") and not answer.asks("wrong", "incorrect")
    denied = rest[-1].text in ("answer", "correct", "right", "it") or rest[-1].key in answer.asked
    return denied and not answer.asks("not", "never", "except")


def _is_one_of_two(answer: Answer, start: int, end: int) -> bool:
    """Whether the match is one side of a hedge such as "Paris or Lyon"."""
    # In a longer sentence, "or" tends to bring in another name for the same thing.
    if len(answer.claims) > 2 * (end - start) and "either" not in answer.places:
        return False
    after, before = answer.after(end - 1), answer.before(start)
    sides = [
        answer.after(end) if after and after.text == "or" else None,
        answer.before(start - 1) if before and before.text == "or" else None,
    ]
    return any(
        side and (side.capital or side.is_number) and side.key not in answer.alias_keys for side in sides
    )
