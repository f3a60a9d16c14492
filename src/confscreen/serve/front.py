"""A policy in front of traffic: each decision is watched and logged. It knows nothing of HTTP."""

import logging
import uuid
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from confscreen.core.items import Item
from confscreen.errors import UserError
from confscreen.inference.engines import ItemRefusedError
from confscreen.ingest.results.columns.policy_decisions import CLUSTER, TIME, VALUE
from confscreen.policy.deciding import Policy
from confscreen.policy.decision import Decision
from confscreen.policy.new_items import described_item
from confscreen.policy.traffic.decision_log import DecisionLog
from confscreen.policy.traffic.decision_rows import kept_names, own_columns, rows_of
from confscreen.policy.traffic.watching import Watch
from confscreen.serve.messages import Answer, Asked, Description, ToDecide

WINDOW = 1000  # the latest rows, in which a shift is looked for

log = logging.getLogger(__name__)


class ModelFailedError(Exception):
    """Its cause may name the model's server, and is for the operator alone."""


class Front:
    """For one event loop."""

    def __init__(self, policy: Policy, log_path: Path | None = None, *, decide_only: bool = False) -> None:
        saved, fields = policy.saved, bool(policy.saved.form.fields)
        self._policy, self._policy_id, self._watch = policy, saved.identity, Watch(policy, WINDOW)
        self.can_ask = bool(saved.prompting) and not decide_only
        # Of a request's further keys, only those that the prompt holds are logged.
        self._shown = kept_names([TIME, *(saved.prompting.columns if saved.prompting else ())], fields=fields)
        own = own_columns(fields=fields, options=True, context=True, cluster=True, correct=False)
        self._log = log_path and DecisionLog(log_path, [*own, *self._shown.values()], self._policy_id)

    async def ask(self, asked: Asked) -> Answer:
        if not self.can_ask:
            raise UserError("This server asks no model. Send your own response, or its value, to /decide.")
        item = self._policy.item(asked.question, asked.model_extra or {})
        try:
            decision = await self._policy.answer_async(item)
        except ItemRefusedError as error:
            raise UserError(f"The question cannot be asked: {error.reason}.") from None
        except UserError as error:
            log.error("%s", error)
            raise ModelFailedError from None
        return self._answer(asked, item, decision)

    def decide(self, given: ToDecide) -> Answer:
        policy, columns = self._policy, given.model_extra or {}
        if (given.response is None) == ("value" not in given.model_fields_set):
            raise UserError("Give either `response` with its `question`, or `value`.")
        if given.response is None or not policy.saved.prompting:
            item = described_item(given.question, columns)
        else:
            item = policy.item(given.question or "", columns)
        if given.response is None:
            decision = policy.decide(given.value, answer=given.answer, fitted=given.fitted)
        else:
            decision = policy.decide_response(given.response, given.question or "", **columns)
        return self._answer(given, item, decision)

    def describe(self) -> Description:
        policy, saved = self._policy, self._policy.saved
        return Description(
            **self._standing(),
            policy_id=self._policy_id,
            model=saved.model,
            condition=saved.condition,
            signal=saved.signal.name,
            scale=saved.signal.scale,
            lower_is_surer=saved.signal.lower_is_surer,
            threshold=policy.threshold,
            coverage=policy.coverage,
            classes=list(saved.form.classes),
            fields=[field.name for field in saved.form.fields],
            can_ask=self.can_ask,
            watched=self._watch.seen,
            other_models=policy.server.other_models,
            new_fingerprints=policy.server.new_fingerprints,
        )

    def _answer(self, given: Asked | ToDecide, item: Item, decision: Decision) -> Answer:
        name, earlier = given.id or uuid.uuid4().hex[:16], self._watch.alarm
        rows = rows_of(replace(item, id=name), decision, self._policy_id)
        self._watch.add(row[VALUE] for row in rows)
        if self._watch.alarm != earlier:
            log.warning("Alarm. %s", self._watch.alarm)
        if self._log:
            values = {**item.columns, TIME: datetime.now(UTC).isoformat(timespec="seconds")}
            more = {own: values.get(column) for column, own in self._shown.items()}
            self._log.add([row | more | {CLUSTER: given.cluster, "risk": self._watch.risk} for row in rows])
        return Answer(id=name, **asdict(decision), **self._standing())

    def _standing(self) -> Mapping[str, Any]:
        return {"promise": self._watch.promise, "risk": self._watch.risk, "alarm": self._watch.alarm}
