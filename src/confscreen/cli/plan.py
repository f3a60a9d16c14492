"""`confscreen plan`: what a run would generate, at what cost, and to what prompts."""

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
from confscreen.pipeline.judge_plan import plan_judge
from confscreen.pipeline.plan_text import plan_lines
from confscreen.tables.table import listed


def execute(options: Namespace) -> int:
    file: Path = options.configfile or options.folder / "config.yaml"
    config = validate_config(read_config_file(file), str(file))
    cells: list[PlannedCell] = []
    with chdir(options.folder):
        items = _items_by_condition(config) if config.models else {}
        for line in _forms(config, items) if items else ():
            print(one_line(line))
        for name in config.models:
            try:
                cells += plan_model(config, name, items, STORE_FOLDER)
                for title, prompt in shown_prompts(config, name, items) if options.show_prompt else ():
                    print(inert(f"{title}\n{indent(prompt, '  | ', lambda _: True)}\n"))
            except UserError as error:
                print(f"{name} cannot be planned. {error}")
        judge = plan_judge(config, cells, items, STORE_FOLDER) if config.judge else None
    print(*plan_lines(config, cells, judge), sep="\n")
    if config.until and items:
        for name, own in {task.set_name: items[c] for c, task in config.tasks.items()}.items():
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


def _items_by_condition(config: Config) -> dict[str, list[Item]]:
    found = {}
    for name, source in config.item_sets.items():
        found[name], described = read_set(source, config.seed, config.needs(source))
        if source.path:
            print(one_line(f"{name} is read as with {as_yaml(described.said())}"))
        item_groups(found[name], source.by, source.benchmark)  # refuses a column that the run would
    return {condition: found[task.set_name] for condition, task in config.tasks.items()}
