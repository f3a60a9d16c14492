"""The items that a study has asked by the end of each of its early steps."""

from confscreen.certify.looks import planned_steps
from confscreen.config.items_and_imports import Items
from confscreen.config.probes import ProbeNeeds
from confscreen.core.items import Item
from confscreen.ingest.items.loading import study_items
from confscreen.ingest.items.sampling import nested_draw


def step_sizes(items: list[Item]) -> tuple[int, ...]:
    return planned_steps(len({item.wording for item in items}))


def early_steps(items: list[Item], source: Items, seed: int, needs: ProbeNeeds) -> list[list[Item]]:
    """Each is the seeded sample of its size, whatever order `items`, the whole set, is in."""
    sizes, pool = step_sizes(items)[:-1], items
    if sizes and source.n and source.draw == "nested":  # a sample's weights depend on its size
        pool = study_items(source.model_copy(update={"n": None}), seed, needs, offline=True)
    return [nested_draw(source.benchmark, pool, size, seed) for size in sizes]
