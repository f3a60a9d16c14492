"""Policies for a mock server, made without a study, and the server that a policy is served by."""

import json
import re
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from confscreen.certify.rows import Rows
from confscreen.certify.shift import Spread
from confscreen.config.models import Model
from confscreen.config.probes import shipped_probe
from confscreen.core.answer_form import AnswerForm
from confscreen.core.items import Item, stand_in
from confscreen.inference.prompts.conversation import Conversation
from confscreen.inference.server.backend import card
from confscreen.policy.file_format import Offer, OwnRows, read_policy, write_policy
from confscreen.signals.registry import definitions
from support.servers import completion
from support.studies import COMMAND

STORED = read_policy(Path(__file__).parents[1] / "stored/policy-1.json")
TOO_LONG = {"error": {"message": "This model's maximum context length is 64 tokens."}}


def logprob_of(number):
    """Spread evenly between -1 and 0."""
    return -((0.01 + number * 0.6180339887) % 1)


class NumberedModel:
    """It is as sure as a question's number says, and less so of a hard one. It keeps the questions."""

    def __init__(self):
        self.asked, self.reports = [], {}

    def __call__(self, request):
        text = request.body["messages"][-1]["content"]
        self.asked.append(text)
        if "long" in text:
            return 400, TOO_LONG
        logprob = logprob_of(int(re.search(r"\d+", text)[0])) - ("hard" in text)
        return 200, completion("Lima", logprob=logprob) | self.reports


def policy_for(url, path, probe="short_answer", signal="logprob", *, model=None, prompting=None, **changes):
    """By default, it answers half of a `NumberedModel`'s questions."""
    served = Model(url=url, model="m", **{"served_as": ["mock"], "retries": 0} | (model or {}))
    probe = shipped_probe(probe) if isinstance(probe, str) else probe
    talk = Conversation(served, card(served), probe, 42)
    passage = {"context": "-"} if (prompting or {}).get("context") else {}
    item = Item("", "", (), columns=passage, context_column="context", form=changes.get("form", AnswerForm()))
    asked = {"model": served, "probe": probe, "contents": tuple(talk.contents), "role": talk.role}
    asked |= {"prompt": talk.first(stand_in([item])).prompt, "grading": "auto", **(prompting or {})}
    defined = next(own for own in definitions() if own.name == signal)
    method = defined.method(probe)
    own = {"name": signal, "column": defined.column, "scale": method.units.name}
    own |= {"follow_ups": method.follow_ups, "lower_is_surer": defined.lower_is_surer}
    parts = {
        "prompting": STORED.prompting.model_copy(update=asked),
        "signal": STORED.signal.model_copy(update=own),
        "risk": 0.1,
        "menu": (Offer(risk=0.1, threshold=-0.5, coverage=0.5),),
        "rows": OwnRows(),
        "spread": Spread.of(Rows(logprob_of(np.arange(400)), np.ones(400))),
    }
    write_policy(STORED.model_copy(update=parts | changes), Path(path))
    return Path(path)


class Served:
    def __init__(self, url):
        self.url, self.printed = url, ""

    def __call__(self, route, body=None, headers=None):
        """The status, and the body as JSON if it is that."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"} | (headers or {})
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                urllib.request.Request(self.url + route, data, headers)
            )
        except urllib.error.HTTPError as error:
            response = error
        with response:
            text = response.read().decode()
        return response.status, json.loads(text) if text.startswith("{") else text


@contextmanager
def served(policy, *options):
    """`confscreen serve` in a process of its own. Once that has ended, `printed` has all its output."""
    command = [*COMMAND, "serve", str(policy), "--port=0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        printed = ""
        while "Serving at" not in (line := process.stdout.readline()):
            assert line, printed
            printed += line
        server = Served(line.split()[-1])
        try:
            yield server
        finally:
            process.terminate()
            server.printed = printed + line + process.stdout.read()
