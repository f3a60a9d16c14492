"""Closed sets of answers: whether some labels are one, and which of its classes an answer is."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from unicodedata import normalize

from confscreen.grading.graders import grade

FEWEST_LABELS = 20
LABELS_A_CLASS = 3
MOST_SEEN_ONCE = 0.05  # of the labels. By Good and Turing, that is the chance that the next one is new
FEW_CLASSES = 12
LONGEST_CLASS = 200  # characters

_WRAPPING = " \n\t\"'`*“”‘’[]"
_SENTENCE_END = re.compile(r"[.!。](?:\s|\Z)|\n")
_CLAUSE_END = re.compile(r"[,;:，] |(?<=\S) [(–—-]| because ")
_LEAD_IN = re.compile(r".*(?::|\b(?:is|are|be|as)|['’]s) ", re.I)
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0")
_DENIALS = ("no", "false")  # as in "Urgent: no"
_DOUBT = re.compile(r"\b(?:not|never|whether|if|neither|either|nor|cannot|unlikely)\b|n['’]t\b", re.I)


def class_key(text: str) -> str:
    """`Card arrival.` and `card_arrival` are one class. `C` and `C++` are two, as are `A>B` and `A<B`."""
    bare = normalize("NFKC", text).casefold().strip(_WRAPPING).rstrip(".!?。").strip(_WRAPPING)
    spaced = re.sub(r"(?:\\?_|\s|(?<=[^\W\d])-(?=\w))+", " ", bare)
    return re.sub(r" ?([^\w ]) ?", r"\1", spaced) or text.strip()


def classes_among(labels: Iterable[str]) -> tuple[str, ...]:
    """Each in its commonest spelling. They are sorted, so that their order shows no frequency."""
    counts = Counter(labels)
    spellings = {
        class_key(label): label for label in sorted(counts, key=lambda label: (counts[label], label))
    }
    return tuple(spellings[key] for key in sorted(spellings, key=_natural_order))


def is_closed(labels: Iterable[str]) -> bool:
    """`labels` has one for each distinct item."""
    spellings, counts = Counter(labels), Counter[str]()
    if 2 * len(spellings) > spellings.total():  # most files end here, before their labels are read
        return False
    for label, count in spellings.items():
        counts[class_key(label)] += count
    once = sum(count == 1 for count in counts.values())
    enough = counts.total() >= max(FEWEST_LABELS, LABELS_A_CLASS * len(counts))
    short = all(len(key) <= LONGEST_CLASS for key in counts)
    return len(counts) > 1 and enough and short and once <= MOST_SEEN_ONCE * counts.total()


def spelt_class(text: str, classes: tuple[str, ...]) -> str | None:
    """The class that the whole text is."""
    return text if text in classes else _by_key(classes).get(plain_number(class_key(text)))


def plain_number(text: str) -> str:
    """`2.0` is 2. pandas writes it so in any column that has a blank."""
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


@lru_cache(maxsize=16384)
def class_of(answer: str, classes: tuple[str, ...], question: str = "") -> str | None:
    """The class that an answer is, or plainly states. Holding a class's words is not enough."""
    if whole := spelt_class(answer, classes):
        return whole
    sentence = _SENTENCE_END.split(answer.strip(), maxsplit=1)[0]
    first, *others = _CLAUSE_END.split(sentence)
    if stated := {name for part in _stated_parts(sentence, first) if (name := spelt_class(part, classes))}:
        rivals = {spelt_class(re.sub(r"\A(?:or|and) ", "", clause), classes) for clause in others}
        denied = any(class_key(clause) in _DENIALS for clause in others) and class_key(first) not in _DENIALS
        return stated.pop() if len(stated | rivals - {None}) == 1 and not denied else None
    # The same value in another notation: "five" for 5, "True" for yes, "B) Lyon" for B.
    likely = (
        classes if len(classes) <= FEW_CLASSES else filter(None, [grade(answer, classes, question).alias])
    )
    alike = [name for name in likely if (own := grade(answer, [name], question)).correct and own.settled]
    return alike[0] if len(alike) == 1 else None


def _stated_parts(sentence: str, first_clause: str) -> Iterator[str]:
    """The `urgent` of "Urgent. The…", of "urgent, since…" and of "The class is urgent"."""
    for statement in (sentence, first_clause):
        yield statement
        if (lead_in := _LEAD_IN.match(statement)) and not _DOUBT.search(lead_in[0]):
            yield statement[lead_in.end() :]


@lru_cache(maxsize=16)
def _by_key(classes: tuple[str, ...]) -> dict[str, str | None]:
    """None where two listed classes differ only in their spelling."""
    keys = {name: plain_number(class_key(name)) for name in classes}
    counts = Counter(keys.values())
    return {key: name if counts[key] == 1 else None for name, key in keys.items()}


def _natural_order(key: str) -> list[str | int]:
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]{1,18})", key))]
