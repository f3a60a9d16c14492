"""What an items file's gold answers show of the form of all answers."""

from collections.abc import Sequence

from confscreen.config.items_and_imports import DEFAULT_GRADING, Items
from confscreen.config.probes import ProbeNeeds
from confscreen.core.answer_form import UNANSWERABLE
from confscreen.core.items import Item
from confscreen.errors import UserError
from confscreen.grading.classes import classes_among, is_closed, plain_number, spelt_class
from confscreen.grading.numbers.quantities import only_quantity
from confscreen.tables.table import Table, listed


def find_classes(table: Table, items: Sequence[Item], source: Items, needs: ProbeNeeds) -> tuple[str, ...]:
    """Of all the file's items, so that a larger sample changes no prompt."""
    probe = needs.form or (None if table.matches("classes") else needs.placeholders.get("classes"))
    with_options = any(item.options for item in items)
    if with_options and (probe or isinstance(source.classes, tuple)):
        raise UserError(
            f"{table.name} has options for each item, and so no classes. Use the probe multiple_choice."
        )
    if isinstance(source.classes, tuple):
        return source.classes
    labels = [alias for _, aliases in {(item.wording, item.aliases) for item in items} for alias in aliases]
    labels = [label for label in labels if label != UNANSWERABLE]
    if probe:
        classes = classes_among(labels) if source.classes else ()
        if not 2 <= len(classes) <= len(labels) / 2:
            found = f"has {len(classes):,} different gold answers" if classes else "has `classes: false`"
            raise UserError(
                f"The probe {probe} needs classes, but {table.name} {found} in {len(items):,} rows. "
                "List them as `classes` under `items`, or use another probe."
            )
        return classes
    single = all(len(item.aliases) < 2 for item in items)
    if not (source.classes and source.grader in (DEFAULT_GRADING, "exact") and single) or with_options:
        return ()
    classes = classes_among(labels) if is_closed(labels) else ()
    # Sums with small results repeat them too, and a new sum may have another.
    return () if all(map(only_quantity, classes)) else classes


def gold_classes(
    table: Table, items: Sequence[Item], classes: tuple[str, ...], *, new: bool = False
) -> list[tuple[str, ...]]:
    """Each item's gold answers in the classes' own spelling. Numbers count the listed classes from 0.

    `new` items, which a policy is asked, may lack the first class, or have a gold answer that is none.
    """
    labels = {alias for item in items for alias in item.aliases} - {UNANSWERABLE}
    named = {label: spelt_class(label, classes) for label in labels}
    places = {str(place): name for place, name in enumerate(classes)}
    numbers = set(map(plain_number, labels))
    if (new or "0" in numbers) and numbers <= places.keys() and not any(named.values()):
        named = {label: places[plain_number(label)] for label in labels}
    for index, item in enumerate(() if new else items):
        for stray in (alias for alias in item.aliases if alias in labels and not named[alias]):
            raise UserError(
                f"{table.where(index)}: {stray[:60]!r} is none of the classes ({listed(classes)}). "
                "Correct it, or add it to `classes`."
            )
    return [tuple(dict.fromkeys(named.get(alias) or alias for alias in item.aliases)) for item in items]
