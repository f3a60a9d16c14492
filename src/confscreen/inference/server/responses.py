"""A server's chat completion, in any of the documented shapes, as a reply."""

from dataclasses import replace
from math import exp
from typing import Any, NamedTuple

from confscreen.core.replies import Finish, Reply, token_bytes, token_text
from confscreen.core.token_alignment import SPELLINGS, place_tokens
from confscreen.errors import UserError


class _Token(NamedTuple):
    piece: bytes
    logprob: float
    alternatives: list[tuple[str, float]]


def read_completion(
    body: Any, choices: tuple[str, ...], wants_logprobs: bool, engine: dict[str, Any]
) -> Reply:
    """The tokens are kept as given, with any of the trace and the end mark."""
    choice, usage = body["choices"][0], body.get("usage") or {}
    finish = _finish(choice)
    message = (choice.get("message") or {}) if finish is Finish.FILTERED else choice["message"]
    text, trace = _text_and_trace(message)
    tokens = _tokens(choice.get("logprobs") or {})
    reply = Reply(
        text=text,
        finish=str(finish),
        prompt_tokens=usage.get("prompt_tokens"),
        reply_tokens=usage.get("completion_tokens"),
        tokens=[token_text(token.piece) for token in tokens],
        logprobs=[token.logprob for token in tokens],
        top_logprobs=[token.alternatives for token in tokens],
        reasoning=trace,
        engine=engine | {"model": body.get("model"), "version": body.get("system_fingerprint")},
        reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or None,
        refusal=message.get("refusal") or None,
    )
    if reply.withheld or reply.all_placeholders:
        return reply
    if wants_logprobs and text and not tokens:
        raise UserError(
            "returned no log-probabilities. Turn them on there, or give the model `logprobs: false`."
        )
    return replace(reply, choice_probabilities=_weigh(choices, text, tokens)) if choices else reply


def _finish(choice: dict[str, Any]) -> Finish:
    reason = choice["finish_reason"].lower()
    if reason.startswith("content_filter"):  # Gemini adds the filter's name
        return Finish.FILTERED
    if reason == "refusal" or choice["message"].get("refusal"):
        return Finish.REFUSED
    return Finish.LENGTH if reason in ("length", "model_length") else Finish.STOP


def _text_and_trace(message: dict[str, Any]) -> tuple[str, str | None]:
    content, trace = (
        message.get("content") or "",
        message.get("reasoning") or message.get("reasoning_content"),
    )
    if isinstance(content, list):  # Mistral sends the trace and the answer as chunks
        thoughts = [part for chunk in content for part in chunk.get("thinking", [])]
        trace = trace or "".join(part.get("text", "") for part in thoughts)
        content = "".join(chunk.get("text", "") for chunk in content)
    return content.encode(errors="replace").decode(), str(trace) if trace else None


def _tokens(logprobs: dict[str, Any]) -> list[_Token]:
    """Empty if any log-probability is null."""
    entries = logprobs.get("content") or []
    if logprobs.get("tokens"):  # the older shape, of parallel lists
        tops = logprobs.get("top_logprobs") or [None] * len(logprobs["tokens"])
        entries = [
            {
                "token": token,
                "logprob": value,
                "top_logprobs": [{"token": t, "logprob": p} for t, p in (top or {}).items()],
            }
            for token, value, top in zip(logprobs["tokens"], logprobs["token_logprobs"], tops, strict=True)
        ]
    if any(entry.get("logprob") is None for entry in entries):
        return []
    return [
        _Token(
            _piece(entry),
            float(entry["logprob"]),
            [
                (token_text(_piece(e)), e["logprob"])
                for e in entry.get("top_logprobs") or []
                if e["logprob"] is not None
            ],
        )
        for entry in entries
    ]


def _piece(entry: dict[str, Any]) -> bytes:
    return bytes(entry["bytes"]) if entry.get("bytes") else token_bytes(entry["token"])


def _weigh(choices: tuple[str, ...], text: str, tokens: list[_Token]) -> dict[str, float]:
    """Each choice's share of the alternatives for the first word's first token, if that begins a choice."""

    def begins(token: bytes, choice: str) -> bool:
        words = (token_text(spell(token)).strip().lower() for spell in SPELLINGS)
        return any(word and choice.lower().startswith(word) for word in words)

    places = place_tokens([token.piece for token in tokens], text) or []
    worded = (
        t for t, at in zip(tokens, places, strict=False) if at and any(map(str.isalnum, text[slice(*at)]))
    )
    first = next(worded, None)
    if first is None or not any(begins(first.piece, choice) for choice in choices):
        return {}
    masses = {c: sum(exp(p) for t, p in first.alternatives if begins(token_bytes(t), c)) for c in choices}
    total = sum(masses.values())
    # Where most of the probability went to other words, the rest says little.
    return {choice: mass / total for choice, mass in masses.items()} if total > 0.5 else {}
