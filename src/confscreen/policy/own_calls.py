"""For an application that calls the server itself: the request to make, and its response as a reply."""

import json
from collections.abc import Mapping
from typing import Any

from confscreen.core.items import Item
from confscreen.core.replies import Content, ItemReplies, Reply
from confscreen.errors import UserError
from confscreen.inference.server.cut_prompts import tokens_if_cut
from confscreen.inference.server.errors import failure_in
from confscreen.inference.server.request_fields import RequestFields
from confscreen.inference.server.responses import read_completion
from confscreen.policy.asking import Asking
from confscreen.policy.file_format import PolicyFile, Prompting
from confscreen.signals.combined import MARGIN_FEATURES, TOKEN_FEATURES
from confscreen.signals.registry import definitions

# The fields that OpenAI's client takes as keywords. It passes on others only in `extra_body`.
KEYWORDS = (
    *("max_tokens", "max_completion_tokens", "temperature", "top_p", "seed"),
    *("logprobs", "top_logprobs", "response_format", "reasoning_effort"),
)
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
NO_COMPLETION = (
    "The response is no chat completion. Give what `chat.completions.create` returns without `stream`, "
    "or its JSON."
)
AS_REQUESTED = "Make the call with all the keywords of `policy.request`, and pass on its whole response."


def check_one_response_suffices(saved: PolicyFile, prompting: Prompting) -> None:
    name, fitted, probe = saved.signal.name, saved.fit and saved.fit.combination, prompting.probe
    if saved.signal.follow_ups:
        sampled = probe.samples and (Content.SAMPLES in _needs(saved) or not probe.rating)
        problem = f"{name} needs {'sampled replies' if sampled else 'a second turn'} beside the one response"
    elif fitted and fitted.probe:
        problem = f"{name} needs the model's hidden states, which no response holds"
    elif not prompting.model.url:
        problem = "was certified on local weights, and a server's replies may differ from those"
        raise UserError(f"The policy {problem}. Use `ask`, or run the study on the server.")
    else:
        return
    raise UserError(f"The policy's signal {problem}. Use `ask`, or `confscreen serve`.")


def request_keywords(asking: Asking, item: Item) -> dict[str, Any]:
    request = asking.conversation.first(item)
    fields = RequestFields(logprobs=asking.model.logprobs).of(request)
    keywords = {"model": asking.model.model, "messages": json.loads(request.prompt)}
    keywords |= {name: fields.pop(name) for name in KEYWORDS if name in fields}
    return keywords | ({"extra_body": fields} if fields else {})


def replies_in(response: Any, saved: PolicyFile, asking: Asking, item: Item) -> ItemReplies:
    request = asking.conversation.first(item)
    body = response_json(response)
    try:
        read = tokens_if_cut(json.loads(request.prompt), body.get("usage") or {})
        reply = read_completion(body, request.decoding, {"name": "server"})
    except MISSHAPEN:
        raise UserError(NO_COMPLETION) from None
    if read:
        raise UserError(f"The server read only {read:,} tokens of a longer prompt. Raise its context length.")
    if lack := _lack(saved, reply):
        raise UserError(f"The response has no {lack}, which {saved.signal.name} needs. {AS_REQUESTED}")
    return ItemReplies(item.id, asking.conversation.readable(request, reply))


def response_json(response: Any) -> dict[str, Any]:
    """Of one whole completion."""
    try:
        if isinstance(response, str | bytes):
            response = json.loads(response)
        body = dict(response) if isinstance(response, Mapping) else response.model_dump(warnings=False)
        failed = failure_in(200, json.dumps(body, default=str).encode())
        choices = 0 if failed else len(body["choices"])
    except MISSHAPEN:
        raise UserError(NO_COMPLETION) from None
    if failed:  # its words may hold a key
        raise UserError("The response is an error, or is not whole. Make the call again, without `stream`.")
    if choices != 1:
        raise UserError(f"The response has {choices} choices, and the promise is for one. {AS_REQUESTED}")
    return body


def _columns(saved: PolicyFile) -> set[str]:
    fitted = saved.fit and saved.fit.combination
    return set(fitted.columns) if fitted else {saved.signal.column}


def _needs(saved: PolicyFile) -> set[Content]:
    columns = _columns(saved)
    needs = {need for signal in definitions() if signal.column in columns for need in signal.needs}
    return needs | ({Content.LOGPROBS} if columns & TOKEN_FEATURES.keys() else set())


def _lack(saved: PolicyFile, reply: Reply) -> str | None:
    """A reply with no answer needs nothing, since the policy abstains from it."""
    if reply.withheld or not reply.text:
        return None
    needs = _needs(saved)
    weighs = Content.OPTION_PROBABILITIES in needs
    if (weighs or Content.LOGPROBS in needs) and not reply.logprobs:
        return "log-probabilities"
    if (weighs or _columns(saved) & set(MARGIN_FEATURES)) and not reply.has_alternatives:
        return "alternatives to its tokens (`top_logprobs`)"
    return "`usage`" if Content.TRACES in needs and reply.reply_tokens is None else None
