"""The fields of a request, and what to do when a server refuses one."""

import json
from typing import Any

from confscreen.core.replies import TOP_LOGPROBS, Request
from confscreen.inference.prompts.chat_template import thinking_switches
from confscreen.inference.server.errors import ServerFailure

CHOICE_ALTERNATIVES = 20  # the most that the API allows
SWITCHES = ("chat_template_kwargs", "reasoning_effort")  # vLLM and llama.cpp; Ollama and hosted models
LEAST_LIMIT = 16  # Azure takes no lower `max_tokens`
# What providers call a field in their own API, or in words.
OTHER_NAMES = {
    "logprobs": ("log_probs", "log_probabilities", "response_logprobs"),
    "reasoning_effort": ("reasoning", "thinking", "thinking_budget"),
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), ("max_output_tokens",)),
}
SAMPLING = ("temperature", "seed")
REMEDIES = {
    "logprobs": "`logprobs: false`",
    "temperature": "`request: {temperature: null}`, which leaves the temperature to the server",
    "top_logprobs": "`request: {top_logprobs: 2}`, or another number that the server takes",
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), "a `max_tokens` that fits the server's limits"),
    **dict.fromkeys(SWITCHES, "no `thinking`, and the server's own switch under `request`"),
}


class RequestFields:
    """A refused field is given up only where the request means the same without it."""

    def __init__(self, *, logprobs: bool) -> None:
        self._logprobs = logprobs
        self.refused: frozenset[str] = frozenset()

    def of(self, request: Request) -> dict[str, Any]:
        decoding, refused = request.decoding, self.refused
        own = _overrides(request)
        renamed = (
            "max_tokens" in refused or own.get("max_completion_tokens") or own.get("max_tokens", 0) is None
        )
        limit = max(decoding.max_tokens, LEAST_LIMIT) if decoding.choices else decoding.max_tokens
        fields: dict[str, Any] = {
            "max_completion_tokens" if renamed else "max_tokens": limit,
            "temperature": decoding.temperature,
        }
        if decoding.temperature:
            fields |= {"seed": request.seed, "top_p": 1}  # some servers cut the tail by default
        if decoding.thinking is not None:
            fields["chat_template_kwargs"] = thinking_switches(decoding.thinking)
            fields["reasoning_effort"] = "medium" if decoding.thinking else "none"
        if decoding.schema:
            schema = {"name": "reply", "strict": True, "schema": json.loads(decoding.schema)}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        fields = {name: value for name, value in fields.items() if name not in refused}
        if self._logprobs:
            many = decoding.choices and "top_logprobs" not in refused
            fields |= {"logprobs": True, "top_logprobs": CHOICE_ALTERNATIVES if many else TOP_LOGPROBS}
        for name, value in own.items():
            merges = isinstance(value, dict) and isinstance(fields.get(name), dict)
            fields[name] = fields[name] | value if merges else value
        return {name: value for name, value in fields.items() if value is not None}

    def give_way(self, request: Request, sent: dict[str, Any], failure: ServerFailure) -> bool:
        """Whether the request is worth sending again."""
        spare = {
            "max_tokens": failure.names("max_completion_tokens"),
            "top_p": True,
            "seed": True,
            "response_format": True,  # the prompt asks for the same, and reading takes nothing else
            "top_logprobs": sent.get("top_logprobs") == CHOICE_ALTERNATIVES,
            **dict.fromkeys(SWITCHES, sent.keys() >= set(SWITCHES)),
        }
        # A loose name is no proof that the other switch would do: "Reasoning is mandatory".
        for name in filter(failure.names, _blamed(sent, failure)):
            if spare.get(name) and name not in _overrides(request):
                self.refused |= {name}
                return True
        return False


def remedy_for(request: Request, sent: dict[str, Any], failure: ServerFailure) -> str | None:
    """The settings behind the fields that the server names."""
    own, blamed = _overrides(request), _blamed(sent, failure)
    remedies = [
        f"another `{name}` under `request`, or none" if name in own else REMEDIES.get(name) for name in blamed
    ]
    wanted = ", and ".join(dict.fromkeys(filter(None, remedies)))
    return f"It refuses `{'`, `'.join(blamed)}`: give the model {wanted}." if wanted else None


def _blamed(sent: dict[str, Any], failure: ServerFailure) -> list[str]:
    if failure.status not in (400, 403, 422):
        return []
    named = [name for name in sent if failure.names(name)]
    return named or [name for name in sent if failure.names(name, *OTHER_NAMES.get(name, ()))]


def _overrides(request: Request) -> dict[str, Any]:
    """Samples keep their own temperature and seed, or they could all be one reply."""
    own: dict[str, Any] = json.loads(request.decoding.overrides or "{}")
    return {k: v for k, v in own.items() if v is None or not (request.sample and k in SAMPLING)}
