"""Whether new rows hold a policy's inputs as it knows them."""

from confscreen.core.cells import Signal
from confscreen.core.trials import CLASS, Trials
from confscreen.errors import UserError
from confscreen.policy.file_format import SavedSignal
from confscreen.stats.terms import Kind
from confscreen.tables.file_bytes import Source


def has_classes(trials: Trials) -> bool:
    return bool(trials.table[CLASS].null_count < len(trials.table))


def check_units(theirs: Signal, ours: SavedSignal, source: Source, remedy: str) -> None:
    if (
        theirs.units != ours.units
        and not {theirs.kind, ours.units.kind} <= {Kind.PROBABILITY, Kind.BINARY}
        and not theirs.kind is ours.units.kind is Kind.SCORE
    ):
        raise UserError(
            f"{source.name} has {ours.name} as {theirs.units.description}, and the policy as "
            f"{ours.units.description}. {remedy}"
        )
