"""Decoders that go token by token."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from confscreen.core.reasoning_traces import trained_traces
from confscreen.core.replies import Reply, Request, token_bytes, token_text
from confscreen.inference.llama.decoders import (
    Decoder,
    Logits,
    Vocabulary,
    alternatives,
    token_logprob,
    total_and_entropy,
)
from confscreen.inference.llama.grammar import Grammar

Until = Callable[[list[int], list[bytes], Logits], bool]  # of the sequence, the reply's pieces and the logits
# Without a last thought, a model tends to go on reasoning after the mark. It says nothing of confidence.
LAST_THOUGHT = "\n\nTime is up, so I will now give my final answer in the format asked for."


def write(request: Request, prompt: list[int], vocabulary: Vocabulary, until: Until | None = None) -> Decoder:
    """Token by token, greedy or sampled."""
    decoding = request.decoding
    rng = np.random.default_rng(request.seed) if decoding.temperature else None
    stop = decoding.stop.encode() if decoding.stop else None
    pieces: list[bytes] = []
    logprobs: list[float] = []
    entropies: list[float] = []
    tops: list[list[tuple[str, float]]] = []
    sequence, finish = list(prompt), "length"
    budget, forced = decoding.thinking_budget, None
    grammar: Grammar | None = None
    while len(sequence) - len(prompt) < decoding.max_tokens:
        if len(pieces) == budget and (closing := _closing(request, pieces, vocabulary)):
            closing = closing[: len(prompt) + decoding.max_tokens - len(sequence)]
            sequence, forced = sequence + closing, (len(pieces), len(pieces) + len(closing))
            pieces += map(vocabulary.piece, closing)
            logprobs += [0.0] * len(closing)
            entropies += [0.0] * len(closing)
            tops += [[] for _ in closing]
            continue
        logits = yield sequence
        if until and until(sequence, pieces, logits):
            break
        scores = logits / decoding.temperature + rng.gumbel(size=logits.size) if rng else logits
        if (
            decoding.is_held
            and not grammar
            and _is_held(request, pieces, vocabulary.piece(int(np.argmax(logits))))
        ):
            grammar = vocabulary.grammar(decoding)
        token = int(np.argmax(grammar.barring(scores) if grammar else scores))
        if vocabulary.ends_reply(token):
            if budget is not None and len(pieces) < budget and _closing(request, pieces, vocabulary):
                budget = len(pieces)  # it would end without an answer
                continue
            finish = "stop"
            break
        if grammar:
            grammar.take(token)
        whole = vocabulary.piece(token)
        piece = whole.partition(stop)[0] if stop else whole
        if piece:
            total, entropy = total_and_entropy(logits)
            entropies.append(entropy)
            pieces.append(piece)
            logprobs.append(token_logprob(logits[token], total))
            tops.append(alternatives(logits, total, vocabulary))
        if piece != whole:
            finish = "stop"
            break
        sequence = [*sequence, token]
    return Reply(
        text=b"".join(pieces).decode("utf-8", "replace"),
        finish=finish,
        prompt_tokens=len(prompt),
        reply_tokens=len(pieces),
        tokens=[token_text(piece) for piece in pieces],
        logprobs=logprobs,
        top_logprobs=tops,
        forced=forced,
        entropies=entropies,
    )


def retrace(
    request: Request, prompt: list[int], vocabulary: Vocabulary, until: Until | None = None
) -> Decoder:
    """The stored reply with its entropies. It takes the steps that `write` took, and chooses nothing."""
    stored, stop = request.retraces, (request.decoding.stop or "").encode()
    assert stored
    sequence, pieces = list(prompt), list(map(token_bytes, stored.tokens))
    entropies: list[float] = []
    while (room := len(prompt) + request.decoding.max_tokens - len(sequence)) > 0:
        done = len(entropies)
        if stored.forced and done in range(*stored.forced):
            sequence = sequence + vocabulary.spelling(pieces[done])[:1]
            entropies.append(0.0)
            continue
        logits = yield sequence
        if until and until(sequence, pieces[:done], logits):
            break
        likeliest = int(np.argmax(logits))
        if (
            not (vocabulary.piece(likeliest) or vocabulary.ends_reply(likeliest))
            and room > len(pieces) - done
        ):
            sequence = [*sequence, likeliest]  # a token with no text is not stored
            continue
        if done == len(pieces):
            break
        entropies.append(total_and_entropy(logits)[1])
        if stop and done == len(pieces) - 1 and vocabulary.piece(likeliest).startswith(pieces[done] + stop):
            break  # the piece is what was left of a token that held the stop
        sequence = sequence + sorted(vocabulary.spelling(pieces[done]), key=lambda token: -logits[token])[:1]
    return replace(stored, entropies=entropies)


def _is_held(request: Request, pieces: list[bytes], likeliest: bytes) -> bool:
    """Whether the reply must keep to its classes or its schema from here on."""
    traces = trained_traces(request.decoding.trace_marks)
    if not request.decoding.held_after_trace:
        # A model that opens a trace is left to write it, and so shows that it thinks.
        return not (pieces or traces.may_open(likeliest.decode("utf-8", "replace")))
    trace = traces.find(b"".join(pieces).decode("utf-8", "replace"))
    return bool(trace and trace.closed)


def _closing(request: Request, pieces: list[bytes], vocabulary: Vocabulary) -> list[int]:
    """The tokens that close the trace, if it is open. They end at the mark, so all are part of the trace."""
    traces = trained_traces(request.decoding.trace_marks)
    opened = traces.left_open(request.prompt)
    trace = traces.find(b"".join(pieces).decode("utf-8", "replace"), opened=bool(opened))
    marks = trace and not trace.closed and (trace.marks or opened)
    return vocabulary.tokenize(LAST_THOUGHT + marks.wrap_up.rstrip()) if marks else []
