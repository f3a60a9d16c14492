"""A plan as the lines that `confscreen plan` prints."""

from collections.abc import Iterator, Sequence
from math import isnan

from confscreen.config.models import Price
from confscreen.config.study import Config
from confscreen.core.status_line import duration
from confscreen.inference.collection.bill import Bill
from confscreen.inference.collection.plan import PlannedCell
from confscreen.pipeline.judge_plan import PlannedJudge
from confscreen.report.text.numbers import money, rounded


def plan_lines(config: Config, cells: Sequence[PlannedCell], judge: PlannedJudge | None) -> Iterator[str]:
    rows = [(f"{c.model}/{c.condition}", _count(c), c.bill, config.models[c.model].price) for c in cells]
    rulings = ""
    if config.judge and judge and judge.replies:
        count = f"{'at most' if judge.at_most else 'about'} {judge.replies:,}"
        price = config.judges[config.judge].price
        rows.append((f"judge {config.judge}", f"{count} replies to generate", judge.bill, price))
        rulings = f", and {count} by the judge {config.judge}"
    width = max((len(name) for name, *_ in rows), default=0)
    for name, count, bill, price in rows:
        yield f"{name:{width}}  {count}"
        if bill.prompt_tokens:
            yield f"  {_amounts([(bill, price)])}{_basis(bill)}"
    if len(due := [(bill, price) for *_, bill, price in rows if bill.prompt_tokens]) > 1:
        yield f"Together: {_amounts(due)}."
    bound = "up to " if any(cell.at_most for cell in cells) or config.until else ""
    yield f"In all: {bound}{sum(cell.to_generate for cell in cells):,} replies to generate{rulings}."


def _count(cell: PlannedCell) -> str:
    count = f"{cell.to_generate:,} of {cell.needed:,} replies to generate"
    if cell.at_most:
        count = f"up to {count} (weights not fetched yet)"
    if cell.to_retrace:
        count += f", and {cell.to_retrace:,} stored ones to read again for their states"
    return count


def _amounts(due: Sequence[tuple[Bill, Price | None]]) -> str:
    bill = sum((own for own, _ in due), Bill())
    bound = "up to " if bill.at_limit else ""
    parts = [
        f"about {rounded(bill.prompt_tokens)} prompt and {bound}{rounded(bill.reply_tokens)} reply tokens"
    ]
    if not isnan(bill.seconds):
        parts.append(duration(bill.seconds))
    if costs := [price.of(own.prompt_tokens, own.reply_tokens) for own, price in due if price]:
        which = "" if len(costs) == len(due) else " for those with a price"
        parts.append(f"a cost of {bound or 'about '}{money(sum(costs))}{which}")
    return "; ".join(parts)


def _basis(bill: Bill) -> str:
    if bill.at_limit:
        return f" (no stored reply to go by{' for some' if bill.basis else ''})"
    return f" (going by {bill.basis:,} stored)"
