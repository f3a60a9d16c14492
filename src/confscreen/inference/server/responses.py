"""A server's chat completion, in any of the documented shapes, as a reply."""

from dataclasses import replace
from math import exp
from typing import Any, NamedTuple

from confscreen.core.reasoning_traces import trained_traces
from confscreen.core.replies import Decoding, Finish, Reply, token_bytes, token_text
from confscreen.core.token_alignment import SPELLINGS, place_tokens

END_TOKENS = 2  # the most by which a total may exceed its parts with no thinking


class _Token(NamedTuple):
    piece: bytes
    logprob: float
    alternatives: list[tuple[str, float]]


def read_completion(body: Any, decoding: Decoding, engine: dict[str, Any]) -> Reply:
    """The tokens are kept as given, with any of the trace and the end mark."""
    choice, usage = body["choices"][0], body.get("usage") or {}
    finish = _finish(choice)
    message = (choice.get("message") or {}) if finish is Finish.FILTERED else choice["message"]
    text, trace = _text_and_trace(message)
    tokens = _tokens(choice.get("logprobs") or {})
    written, thought = _counts(usage)
    reply = Reply(
        text=text,
        finish=str(finish),
        prompt_tokens=usage.get("prompt_tokens"),
        reply_tokens=written,
        tokens=[token_text(token.piece) for token in tokens],
        logprobs=[token.logprob for token in tokens],
        top_logprobs=[token.alternatives for token in tokens],
        reasoning=trace,
        engine=engine | {"model": body.get("model"), "version": body.get("system_fingerprint")},
        reasoning_tokens=thought,
        refusal=message.get("refusal") or None,
    )
    if reply.withheld or reply.all_placeholders or not decoding.choices:
        return reply
    return _weighed(reply, decoding, tokens)


def _counts(usage: dict[str, Any]) -> tuple[int | None, int]:
    """The tokens written, and those of them that were thought, which some show only in the total."""
    prompt, written, total = (usage.get(f"{part}_tokens") for part in ("prompt", "completion", "total"))
    unlisted = max(0, total - prompt - (written or 0)) if total and prompt else 0
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    if (
        unlisted > END_TOKENS and unlisted != cached
    ):  # others leave the cached part of the prompt to the total
        written = (written or 0) + unlisted
    else:
        unlisted = 0
    return written, (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or unlisted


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


def _weighed(reply: Reply, decoding: Decoding, tokens: list[_Token]) -> Reply:
    """With each choice's share of the alternatives for the first token of the first word after any trace."""
    choices, text = decoding.choices, reply.text
    trace = trained_traces(decoding.trace_marks).find(text)
    start = trace.end if trace else 0

    def begins(token: bytes, choice: str) -> bool:
        words = (token_text(spell(token)).strip().lower() for spell in SPELLINGS)
        return any(word and choice.lower().startswith(word) for word in words)

    places = place_tokens([token.piece for token in tokens], text) or []
    spans = (
        (token, text[max(start, at[0]) : at[1]]) for token, at in zip(tokens, places, strict=False) if at
    )
    first = next((token for token, span in spans if any(map(str.isalnum, span))), None)
    if first is None:
        return reply
    masses = {c: sum(exp(p) for t, p in first.alternatives if begins(token_bytes(t), c)) for c in choices}
    total = sum(masses.values())
    # Only the likeliest few are listed, so the shares are sound only if the choices hold most probability.
    sound = total > 0.5 and any(begins(first.piece, choice) for choice in choices)
    shares = {choice: mass / total for choice, mass in masses.items()} if sound else {}
    return replace(reply, choice_probabilities=shares, choice_mass=min(1.0, total))
