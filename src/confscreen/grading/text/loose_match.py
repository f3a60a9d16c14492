"""A loose match may leave a word of the alias out, but never have another in its place."""

from functools import cache, lru_cache
from itertools import pairwise

from nicknames import NickNamer
from rapidfuzz.distance import OSA

from confscreen.grading.text.answer_words import Answer, Words
from confscreen.grading.text.normalising import Word, key_of
from confscreen.grading.text.whole_match import is_asserted
from confscreen.grading.text.word_lists import KINDS, PREPOSITIONS, QUALIFIERS, TITLES, UNITS

MOST_PLACES = 20  # of one word, so that the cost stays linear
_KINDS, _UNITS = (frozenset(map(key_of, words)) for words in (KINDS, UNITS))
_nicknames = cache(NickNamer)
_RELATIONS = {"before", "during", "after", "over", "under"}
_UNSAID = PREPOSITIONS | {"and", "&", "jr", "sr"}
_ENDINGS = ("", "a", "e", "y", "ing", "ed", "er", "ure", "ry", "al", "ic", "ism", "ised", "ian", "an", "ese")


class Overlap:
    """The words of an alias that an answer has, in any order or form."""

    def __init__(self, answer: Answer, alias: Words) -> None:
        self.answer, self.alias = answer, alias
        self.content = [word for word in alias if not word.is_function]
        self.titles = [w for w, after in pairwise(alias) if w.text in TITLES and not after.is_function]
        self.needed = answer.new([w for w in self.content if not self._is_optional(w)] or self.content)
        self.places = {word: answer.places.get(word.key) or self._variants(word) for word in self.content}
        self.own = {answer.words[index] for places in self.places.values() for index in places}
        firsts = {word.text[0] for word in self.content[:-1] if word.capital}
        self.own |= {w for w in answer.words if w.is_initial and w.capital and w.text in firsts}
        self.is_list = any(w.key == "and" or ("," in w.gap and not w.in_brackets) for w in alias)

    @property
    def share(self) -> float:
        """How much of the alias is anywhere in the answer, be it denied or part of something else."""
        return sum(bool(self.places[word]) for word in self.needed) / max(1, len(self.needed))

    def left_out(self) -> list[Word] | None:
        """The needed words that the best sentence lacks, or None if none has enough. A list may spread."""
        if not self.share or any(word.negated for word in self.alias):
            return None
        spots = [(word, index) for word in self.content for index in self.places[word][:MOST_PLACES]]
        own = [(word, index) for word, index in spots if not self.is_other(word, index)]
        given: dict[int, set[Word]] = {}
        for word, index in own:
            if is_asserted(self.answer, index, index + 1, word, self.alias):
                given.setdefault(self._sentence(index), set()).add(word)
        for word, index in set(spots) - set(own):
            if word not in given.get(self._sentence(index), ()):
                given.pop(self._sentence(index), None)
        lacking = ([word for word in self.needed if word not in words] for words in given.values())
        missing = min(lacking, key=len, default=self.needed)
        present = [word for word in self.needed if word not in missing]
        return missing if present and self._is_enough(present, missing) else None

    @property
    def is_in_order(self) -> bool:
        firsts = [self.places[word][0] for word in self.needed]
        return firsts == sorted(firsts) or any(word.key == "and" for word in self.alias)

    def is_other(self, word: Word, index: int) -> bool:
        """Whether the answer has another word beside this one, in place of a word of the alias."""
        words, bare, adds = self.answer.words, self.answer.is_bare(self.alias), False
        for step in (-1, 1):
            found, joint = _neighbour(words, index, step)
            wanted, wanted_joint = _neighbour(self.alias, self.alias.index(word), step)
            same_slot = joint == wanted_joint != "and"
            numbers = {other.key for other in (found, wanted) if other and other.is_number}
            # "3 gold and 5 silver" is not "5 gold and 3 silver", nor is "after" "during".
            if (same_slot and len(numbers) == 2) or len({joint, wanted_joint} & _RELATIONS) == 2:
                return True
            is_title = found and found.text in TITLES and not joint and wanted not in self.titles
            if not found or found in self.own or is_title:
                continue
            if step < 0 and words[index].article and not bare:
                continue  # the phrase begins at its article, so what comes before is no part of it
            # In a sentence, the words around a name are no part of it.
            in_name = words[index].capital and (found.capital or found.is_number)
            beside = joint in ("", "of") or (same_slot and wanted is not None)
            beside &= wanted not in self.titles or found.text in TITLES
            if wanted and (found.in_brackets if wanted.in_brackets else beside):
                # A word that only parts the two, as a middle name does, replaces nothing.
                places = self.places[wanted][:MOST_PLACES]
                reach = 5 if self.is_list else 4
                parted = any(not in_name or 0 < (place - index) * step < reach for place in places)
                if not parted and (bare or in_name or found.in_brackets or not words[index].capital):
                    return True
            in_name &= beside
            explains = step > 0 and (found.in_brackets or (joint == "," and bool(found.article)))
            adds |= not explains and sum((bare, in_name, bool(self.answer.new([found])))) > 1
        named = (w for w in self.alias if not (w.in_brackets or w in self.titles or w.text in _UNSAID))
        return adds and not all(self.places.get(w) or w.key in self.answer.places for w in named)

    def _sentence(self, index: int) -> int:
        return 0 if self.is_list else self.answer.words[index].sentence

    def _is_optional(self, word: Word) -> bool:
        """Titles, initials, asides, units, and words such as "River", which say what a name stands for."""
        position, last = self.content.index(word), len(self.content) - 1
        unit = word.key in _UNITS and position > 0 and self.content[position - 1].is_number
        kind = word.key in _KINDS and position in (0, last)
        # A lone letter at the end is the point of "Vitamin C".
        initial = word.is_initial and position < last > 1 and self.content[last].capital
        return word.in_brackets or word in self.titles or word.text in ("jr", "sr") or unit or kind or initial

    def _is_enough(self, given: list[Word], missing: list[Word]) -> bool:
        answer, last = self.answer, self.needed[-1]
        claims = [word for word in answer.claims if word.text not in TITLES]
        alone = self.own.issuperset(claims)
        if all(w.is_initial or w.is_number for w in given) and (len(given) == 1 or len(last.key) < 4):
            # Such words turn up by chance, and "3-1" is not "1-3".
            order = sorted if self.is_list else list
            stated = order(w.key for w in claims if w.is_number or w.is_initial)
            return not missing and stated == order(word.key for word in given)
        if not missing:
            return True
        if self.is_list:  # "Reims, France" is one place, and no list
            cut = next((i for i, word in enumerate(self.alias) if "," in word.gap), 0)
            explains = self.alias[cut].is_function or answer.asks("where", "city", "town", "place")
            one_thing = explains and all(word.key != "and" for word in self.alias)
            return one_thing and all(self.alias.index(word) >= cut > 0 for word in missing)
        sets_apart = missing[-1].is_initial or missing[-1].text.removesuffix("ern") in QUALIFIERS
        if sets_apart or any(word.is_number for word in missing) or (last.capital and last in missing):
            return False
        if len(given) > 1:
            # A name may lose its middle names, or the description before it.
            ends = last.capital and (given[0] is self.needed[0] or not any(w.capital for w in missing))
            return 3 * len(given) >= (1 if ends or (alone and not last.capital) else 2) * len(self.needed)
        if given != [last] or len(last.key) < 3:
            return False
        name = [word for word in self.alias if not word.in_brackets]
        is_name = len(self.needed) <= 4 and all(w.is_attached and not w.is_function for w in name[1:])
        if is_name and answer.asks("who", "whose", "whom") and not (name[0].article and name[0].capital):
            named = (word.key for word in claims if word.capital or (alone and not word.article))
            return next(named, None) == last.key
        if last.capital:  # An alias such as "Blue whale" shows that "Blue Whale" is nobody's name.
            uses = [*(w for other in answer.aliases for w in other), *(w for w in claims if w.article)]
            common = any(word.key == last.key and not word.capital for word in uses)
            return alone and is_name and not (common or name[0].article or last.is_acronym)
        # "Blue whale" names one thing, where "bottle of poison" describes it.
        return alone and len(name) > 2 and len(self.needed) <= 3

    def _variants(self, word: Word) -> list[int]:
        """Places of another form of a common word, or of another spelling within a name."""
        answer, words = self.answer, self.answer.words
        if word.is_number:
            return []
        position = self.content.index(word)
        after, before = (
            {i + step for w in others if w.key not in answer.asked for i in answer.places.get(w.key, ())}
            for others, step in ((self.content[:position], 1), (self.content[position + 1 :], -1))
        )
        spelt = [
            index
            for index in sorted(after | before)
            if 0 <= index < len(words) and words[index].capital
            if position or not ((left := answer.before(index)) and left.capital and left.text not in TITLES)
            if _is_misspelt(word, words[index]) or (index in before and _is_nickname(word, words[index]))
        ]
        roots, start = _roots(word.key), word.key[:5]
        forms = [w for w in answer.claims[:30] if w.key[:5] == start and roots & _roots(w.key)]
        forms = [form for form in forms if not form.capital or answer.asks("nationality")]
        return spelt or [i for form in forms for i in answer.places[form.key]]


def _neighbour(words: Words, index: int, step: int) -> tuple[Word | None, str]:
    """The nearest word that carries meaning in the same sentence, and what joins the two."""
    joint = ""
    for place in range(index + step, index + 4 * step, step):
        if not 0 <= place < len(words) or words[place].sentence != words[index].sentence:
            break
        joint += words[max(place, place - step)].gap.strip(" -–.\"'“”")
        if not words[place].is_function:
            return words[place], joint
        joint += words[place].key
    return None, joint


def _is_misspelt(first: Word, second: Word) -> bool:
    if len(first.text) + len(second.text) < 9 or first.text in QUALIFIERS or second.is_number:
        return False
    return OSA.distance(first.text, second.text, score_cutoff=1) <= 1


def _is_nickname(first: Word, second: Word) -> bool:
    """An initial, or a familiar form such as "Bill" for "William"."""
    if first.is_initial or second.is_initial:
        return first.text[0] == second.text[0]
    return second.text in _nicknames().nicknames_of(first.text) | _nicknames().canonicals_of(first.text)


@lru_cache(maxsize=16384)
def _roots(key: str) -> frozenset[str]:
    """What is left without each ending: "architecture" and "architect" share one."""
    return frozenset(root for ending in _ENDINGS if len(root := key.removesuffix(ending)) >= 5)
