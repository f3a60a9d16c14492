"""Which answers of the cheap model go with which of the strong one."""

from collections.abc import Hashable, Sequence

from confscreen.analysis.item_matching import is_row_number
from confscreen.config.section import suggest
from confscreen.core.trials import Trials
from confscreen.errors import UserError

Answers = list[Trials]  # cells that hold the same answers, each with signals of its own


def pair_models(
    cells: Sequence[Trials], cheap: str, strong: str
) -> tuple[list[tuple[Answers, Trials]], list[str]]:
    """A pair for each group and condition of the cheap model, and the conditions that have no partner."""
    firsts, seconds = _named(cells, cheap, "cheap"), _named(cells, strong, "strong")
    if {id(trials) for trials in firsts} & {id(trials) for trials in seconds}:
        raise UserError(f"'{cheap}' is both the cheap and the strong model. Name two different ones.")
    partners: dict[Hashable, list[Answers]] = {}
    for answers in _by_answers(seconds):
        partners.setdefault(_group(answers[0]), []).append(answers)
    pairs, unpaired = [], []
    for answers in _by_answers(firsts):
        if options := partners.get(_group(answers[0])):
            pairs.append((answers, _partner(answers, options)))
        else:
            unpaired.append(answers[0].cell.condition)
    if not pairs:
        raise UserError(f"{cheap} and {strong} have no group in common. Group by a column that both share.")
    return pairs, unpaired


def _named(cells: Sequence[Trials], name: str, role: str) -> list[Trials]:
    """A name is a model's, or `model / condition`. Letter case matters only where it tells two apart."""
    for spelling in (str, lambda text: " ".join(text.casefold().split())):
        found = [t for t in cells if spelling(name) in (spelling(t.cell.model), spelling(_full_name(t)))]
        if found:
            return found
    known = dict.fromkeys(_full_name(t) if " / " in name else t.cell.model for t in cells)
    raise UserError(f"There is no model '{name}' to be the {role} one. {suggest(name, known)}")


def _by_answers(cells: Sequence[Trials]) -> list[Answers]:
    alike: dict[Hashable, Answers] = {}
    for trials in cells:
        answers = tuple(trials.table["item_id"].to_pylist()), trials.numbers("correct").tobytes()
        alike.setdefault((trials.cell.model, _group(trials), answers), []).append(trials)
    return list(alike.values())


def _partner(answers: Answers, options: list[Answers]) -> Trials:
    conditions = {trials.cell.condition for trials in answers}
    matching = [trials for option in options for trials in option if trials.cell.condition in conditions]
    if not matching and len(options) > 1:
        raise UserError(
            f"{options[0][0].cell.model} has answers under several conditions, and none is that of "
            f"{_full_name(answers[0])}. Name one, as in '{_full_name(options[0][0])}'."
        )
    partner = (matching or options[0])[0]
    ids = (name for trials in (answers[0], partner) for name in trials.table["item_id"].to_pylist())
    if matched_by_id_alone(answers[0], partner) and any(map(is_row_number, ids)):
        raise UserError(
            f"Nothing says which rows of {_file(answers[0])} and {_file(partner)} are the same item. "
            "Give both a column of item ids, or of questions."
        )
    return partner


def matched_by_id_alone(first: Trials, second: Trials) -> bool:
    """Whether they are from two files, with no questions to confirm that an id is the same item in both."""
    return _file(first) != _file(second) and any(t.table["question"].null_count for t in (first, second))


def _file(trials: Trials) -> str | None:
    return trials.cell.origin.file if trials.cell.origin else None


def _group(trials: Trials) -> Hashable:
    return tuple(trials.cell.group.items())


def _full_name(trials: Trials) -> str:
    return f"{trials.cell.model} / {trials.cell.condition}"
