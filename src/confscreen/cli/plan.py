"""`confscreen plan`: how many replies a run would generate, and to what prompts."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from textwrap import indent

from confscreen.config.section import as_yaml
from confscreen.config.study import Config, read_config_file, validate_config
from confscreen.core.items import Item, read_items
from confscreen.errors import UserError, inert, one_line
from confscreen.inference.collection.plan import PlannedCell, plan_model
from confscreen.inference.prompts.preview import shown_prompts
from confscreen.inference.reply_store import STORE_FOLDER
from confscreen.ingest.items.groups import item_groups
from confscreen.ingest.items.loading import read_set
from confscreen.ingest.items.steps import step_sizes
from confscreen.ingest.replies.judgements import cases_in
from confscreen.ingest.results.loading import import_named
from confscreen.tables.table import listed


def execute(options: Namespace) -> int:
    file: Path = options.configfile or options.folder / "config.yaml"
    config = validate_config(read_config_file(file), str(file))
    cells: list[PlannedCell] = []
    with chdir(options.folder):
        items = _items_by_condition(config) if config.models else {}
        judged = _most_judged(config, items) if config.judge else 0
        for line in _forms(config, items) if items else ():
            print(one_line(line))
        for name in config.models:
            try:
                cells += plan_model(config, name, items, STORE_FOLDER)
                for title, prompt in shown_prompts(config, name, items) if options.show_prompt else ():
                    print(inert(f"{title}\n{indent(prompt, '  | ', lambda _: True)}\n"))
            except UserError as error:
                print(f"{name} cannot be planned. {error}")
    width = max((len(cell.model) + len(cell.condition) + 1 for cell in cells), default=0)
    for cell in cells:
        count = f"{cell.to_generate:,} of {cell.needed:,} replies to generate"
        if cell.at_most:
            count = f"up to {count} (weights not fetched yet)"
        if cell.to_retrace:
            count += f", and {cell.to_retrace:,} stored ones to read again for their states"
        print(f"{f'{cell.model}/{cell.condition}':{width}}  {count}")
    total = sum(cell.to_generate for cell in cells)
    bound = "up to " if any(cell.at_most for cell in cells) or config.until else ""
    rulings = f", and at most {judged:,} by the judge {config.judge}" if judged else ""
    print(f"In all: {bound}{total:,} replies to generate{rulings}.")
    if config.until:
        for name, own in {task.set_name: items[c] for c, task in config.tasks.items() if items}.items():
            sizes = " or ".join(f"{size:,}" for size in step_sizes(own))
            print(one_line(f"{name}: a cell stops after {sizes} questions, once it is decided."))
    return 0


def _forms(config: Config, items: dict[str, list[Item]]) -> Iterator[str]:
    """What was found of each set's answers, and how that differs from the last run."""
    for name, form in {task.set_name: items[c][0].form for c, task in config.tasks.items()}.items():
        if not form.summary:
            continue
        yield f"{name}: each answer is {form.summary}{': ' if form.names else ''}{listed(form.names)}."
        file = Path(config.set_file(name))
        if file.is_file() and (before := read_items(file)[0].form).summary and before != form:
            new = listed(name for name in form.names if name not in before.names)
            yield (
                f"That differs from the last run{f' (new: {new})' if new else ''}, so a probe that shows "
                "them has a new prompt. List them in the config to keep it fixed."
            )


def _most_judged(config: Config, items: dict[str, list[Item]]) -> int:
    """Which of a model's answers the rules leave open is not known until they are read."""
    imported = (trials for name, source in config.imports.items() for trials in import_named(name, source))
    cases = sum(len(cases_in(trials, accepted_too=config.judge_accepted)) for trials in imported)
    return cases + len(config.models) * sum(map(len, items.values()))


def _items_by_condition(config: Config) -> dict[str, list[Item]]:
    found = {}
    for name, source in config.item_sets.items():
        found[name], described = read_set(source, config.seed, config.needs(source))
        if source.path:
            print(one_line(f"{name} is read as with {as_yaml(described.said())}"))
        item_groups(found[name], source.by, source.benchmark)  # refuses a column that the run would
    return {condition: found[task.set_name] for condition, task in config.tasks.items()}
