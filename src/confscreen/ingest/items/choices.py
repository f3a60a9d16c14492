"""A refusal of an items file as a choice: each reading that is possible, with its first item."""

from collections import deque
from collections.abc import Callable
from textwrap import shorten

from confscreen.config.items_and_imports import Items
from confscreen.config.section import as_yaml
from confscreen.core.items import Item
from confscreen.errors import Choice, ChoiceError, UnclearError, UserError

MOST_SHOWN = 12
MOST_TRIED = 100
MOST_ITEMS_TRIED = 500_000  # over all the readings of one file
REMEDY = "Name the columns id, question and aliases, or give `question` and `answer` under `items`."
Reading = tuple[list[Item], Items]  # with the keys that would give these items


def read_or_ask(read: Callable[[Items], Reading], given: Items) -> Reading:
    """What `read` gives. Where that is unclear, each reading is tried to the end."""
    waiting, found, doubts, harmless = deque([given]), list[Reading](), list[UserError](), True
    while waiting and len(found) < MOST_SHOWN and len(doubts) < MOST_TRIED:
        source = waiting.popleft()
        try:
            found.append((read(source)[0], source) if doubts else read(source))
        except UnclearError as doubt:
            doubts.append(doubt)
            harmless = harmless and doubt.unless_alike
            waiting.extendleft(source.model_copy(update=own) for own in reversed(doubt.readings))
        except UserError as fault:
            if not doubts:
                raise
            doubts.append(fault)
            harmless = False
        if sum(len(items) for items, _ in found) > MOST_ITEMS_TRIED:
            break
    if not found:
        raise UserError(f"{doubts[0]} {doubts[1] if len(doubts) == 2 else REMEDY}")
    if harmless and not waiting and all(_asked(items) == _asked(found[0][0]) for items, _ in found[1:]):
        return found[0]
    choices = [Choice(source.said(), _figures(items)) for items, source in found]
    error = ChoiceError(str(doubts[0]), choices, more=bool(waiting))
    raise error.shown_as(lambda keys: f"items: {as_yaml(keys)}")


def _asked(items: list[Item]) -> list[tuple[str, tuple[str, ...]]]:
    return [(item.wording, item.aliases) for item in items]


def _figures(items: list[Item]) -> str:
    question, answer = (
        shorten(text[:200], 60, placeholder="…") for text in (items[0].question, " | ".join(items[0].aliases))
    )
    return f"n {len(items):,}; the first asks {question!r}, and its gold answer is {answer!r}"
