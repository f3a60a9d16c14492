"""What an answer says, seen beside its question and the aliases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise

from confscreen.grading.text.normalising import Word, key_of, words_of
from confscreen.grading.text.word_lists import FRAMING, NEGATIONS

Words = Sequence[Word]

_FRAMING = frozenset(map(key_of, FRAMING))
_COPULAS = ("is", "was", "be", "are", "were")


class Answer:
    def __init__(self, text: str, question: str = "", aliases: Sequence[Words] = ()) -> None:
        self.question = words_of(question)
        self.asked = {word.key for word in self.question}
        self.aliases = aliases
        self.alias_keys = {word.key for alias in aliases for word in alias}
        self.words = self._without_echoed_negation(words_of(text))
        self.places: dict[str, list[int]] = {}
        for index, word in enumerate(self.words):
            self.places.setdefault(word.key, []).append(index)
        self.starts = {key[:5] for key in self.places}  # which the forms of a word share

    def asks(self, *words: str) -> bool:
        return any(key_of(word) in self.asked for word in words)

    def new(self, words: Words) -> list[Word]:
        """The words that carry meaning and do not come from the question."""
        return [w for w in words if not (w.is_function or w.key in self.asked or w.key in _FRAMING)]

    @cached_property
    def claims(self) -> list[Word]:
        """What the answer adds to the question, in the first sentence that adds anything."""
        new = [word for word in self.new(self.words) if not word.negated]
        return [word for word in new if word.sentence == new[0].sentence]

    def before(self, index: int) -> Word | None:
        return self.words[index - 1] if self.words[index].is_attached else None

    def after(self, index: int) -> Word | None:
        return next((word for word in self.words[index + 1 : index + 2] if word.is_attached), None)

    def is_bare(self, alias: Words) -> bool:
        """Whether the answer is a phrase like the alias, and no sentence."""
        if len(self.words) > len(alias) + 3 or any(word.text in _COPULAS for word in self.words):
            return False
        return sum(w.key in self.asked - self.alias_keys and not w.is_function for w in self.words) < 2

    def occurrences(self, phrase: Words) -> Iterator[tuple[int, int]]:
        """Where a phrase stands as whole words, whatever its spaces and hyphens."""
        for needle, (run, boundaries) in zip(map("".join, _spellings(phrase)), self._runs, strict=True):
            offset = run.find(needle)
            while offset >= 0:
                start, end = boundaries.get(offset), boundaries.get(offset + len(needle))
                if start is not None and end is not None and not _is_chance(self.words[start:end], phrase):
                    yield start, end
                offset = run.find(needle, offset + 1)

    def picks(self, start: int, end: int) -> bool:
        """Whether words that the question holds too are given as the answer, and not merely repeated."""
        first, last = self.words[start], self.words[end - 1]
        left = next((w for w in reversed(self.words[max(0, start - 4) : start]) if not w.is_function), None)
        right = next((w for w in self.words[end : end + 4] if not w.is_function), None)
        echoes_left = left is not None and (left.key, first.key) in self._asked_pairs
        echoes_right = right is not None and (last.key, right.key) in self._asked_pairs
        before, after = self.before(start), self.after(end - 1)
        if start and self.words[start - 1].text in _COPULAS and after is None and not echoes_right:
            return True
        if before and not after and self.new([before]) and not self.asks("or"):
            return True
        if self.asks("or"):
            listed = any(word and word.text in ("and", "or") for word in (before, after))
            listed = listed or (echoes_right and after is None)
            return not listed and first.sentence == self.words[0].sentence
        return not (echoes_left or echoes_right or (self.claims and any(map(self.new, self.aliases))))

    @cached_property
    def _asked_pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(word.key for word in self.question if not word.is_function))

    @cached_property
    def _runs(self) -> list[tuple[str, dict[int, int]]]:
        """The words run together in each spelling, with the word index of every boundary."""
        return [
            ("".join(parts), {at: index for index, at in enumerate(accumulate(map(len, parts), initial=0))})
            for parts in _spellings(self.words)
        ]

    def _without_echoed_negation(self, words: Words) -> Words:
        """To "Which did he not win?", the reply "He did not win the Open" denies nothing."""
        repeated = {b.key for a, b in pairwise(self.question) if a.text in NEGATIONS}
        if not repeated:
            return words
        lead_ins = {(a.key, b.key) for a, b in pairwise(self.question) if b.text == "than"}
        kept, echoed = list(words), False
        for index, word in enumerate(words):
            lead_in = tuple(earlier.key for earlier in words[max(0, index - 2) : index])
            echoed = word.negated and (echoed or word.key in repeated or lead_in in lead_ins)
            if echoed:
                kept[index] = replace(word, negated=False)
        return kept


def _is_chance(found: Words, phrase: Words) -> bool:
    """Whether short words only happen to spell another, as "the T in" does "tin"."""
    letters = sum(len(word.text) for word in found)
    respaced = len(found) != len(phrase) and len(found) < letters < 6
    return respaced and any(word.is_function or "," in word.gap for word in found)


def _spellings(words: Words) -> tuple[list[str], list[str]]:
    # The bars keep "1, 6" from running together as "16".
    by_key = [f"|{word.key}|" if word.is_number else word.key for word in words]
    return by_key, [
        key if word.text[-1].isdigit() else word.text for word, key in zip(words, by_key, strict=True)
    ]
