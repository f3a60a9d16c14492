"""A judge job: one cell's unsettled answers, put to the judge through the reply store."""

from functools import partial
from pathlib import Path
from typing import Any

from confscreen.config.models import Model
from confscreen.core.cells import Judge
from confscreen.core.trials import Trials
from confscreen.errors import UserError
from confscreen.grading.judge import Hearing, read_judgement
from confscreen.inference.collection.collect import generate_missing
from confscreen.inference.collection.turn_order import item_replies
from confscreen.inference.model_card import ModelCard
from confscreen.inference.reply_store import STORE_FOLDER, ReplyStore
from confscreen.ingest.replies.judgements import cases_in, with_judgements
from confscreen.pipeline.collect_job import check_run_is_alive, gpus_of, start_engine

FEWEST_TO_TELL = 10  # cases, before no judgement at all is put down to the judge's settings


def judge_cell(trials: Trials, snakemake: Any) -> Trials:
    params = snakemake.params.judging
    name, card = params["name"], ModelCard.read(Path(snakemake.input.card))
    model = Model(**params["model"] | {"states": "none"})
    hearing, store = Hearing(model, card), ReplyStore(STORE_FOLDER, card.weights)
    cases = cases_in(trials, accepted_too=params["accepted_too"])
    label = f"{name} judging {snakemake.wildcards.model}/{snakemake.wildcards.condition}"
    engine = partial(start_engine, model, card, snakemake.threads, gpus_of(snakemake))
    generate_missing(hearing, list(cases.values()), store, engine, label=label)
    check_run_is_alive()
    replies = {row: item_replies(hearing, case, store) for row, case in cases.items()}
    judgements = {row: read_judgement(own.first) if own else None for row, own in replies.items()}
    if len(judgements) >= FEWEST_TO_TELL and not any(judgements.values()):
        raise UserError(
            f"The judge {name} said neither Yes nor No to any of {len(judgements):,} answers. "
            f"If it thinks first, give judges.{name} its `trace_marks`; or use another judge."
        )
    same_weights = any(ModelCard.read(Path(own)).weights == card.weights for own in snakemake.input.own_card)
    is_own = same_weights or trials.cell.model.casefold() in params["own_names"]
    return with_judgements(trials, judgements, Judge(name, model.source, is_own))
