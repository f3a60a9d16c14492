"""How one reply is decoded, apart from how sequences are batched.

A decoder is a generator. It yields the tokens whose continuation it wants, is sent the logits that follow
them, and returns the reply.
"""

from collections.abc import Callable, Generator
from dataclasses import replace
from math import log
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from confscreen.core.reasoning_traces import trained_traces
from confscreen.core.replies import TOP_LOGPROBS, Reply, Request, token_bytes, token_text
from confscreen.inference.llama.answer_start import AnswerStart

Logits = NDArray[np.float32]
Decoder = Generator[list[int], Logits, Reply]
Until = Callable[[list[int], list[bytes], Logits], bool]  # of the sequence, the reply's pieces and the logits
LOWEST_LOGPROB = -1e4  # JSON has no minus infinity
# Without a last thought, a model tends to go on reasoning after the mark. It says nothing of confidence.
LAST_THOUGHT = "\n\nTime is up, so I will now give my final answer in the format asked for."


class Vocabulary(Protocol):
    def tokenize(self, text: str) -> list[int]: ...
    def piece(self, token: int) -> bytes: ...
    def ends_reply(self, token: int) -> bool: ...
    def spelling(self, piece: bytes) -> list[int]: ...


def decoder_for(request: Request, prompt: list[int], vocabulary: Vocabulary) -> Decoder:
    if request.decoding.choices:
        return _weigh(request, prompt, vocabulary)
    return (_retrace if request.retraces else _write)(request, prompt, vocabulary)


def _weigh(request: Request, prompt: list[int], vocabulary: Vocabulary) -> Decoder:
    """Writes up to where the answer starts, and weighs the choices there if they hold enough."""
    choices = request.decoding.choices
    paths = list(map(vocabulary.tokenize, choices))
    openings = [vocabulary.piece(path[0]) for path in paths]
    last_place = len(prompt) + max(0, request.decoding.max_tokens - max(map(len, paths)))
    start = AnswerStart(request, openings, vocabulary.spelling)
    reached: list[tuple[list[int], Logits]] = []

    def is_reached(sequence: list[int], pieces: list[bytes], logits: Logits) -> bool:
        likeliest = vocabulary.piece(int(np.argmax(logits)))
        if len(sequence) <= last_place and start.is_here(pieces, logits, likeliest):
            reached.append((sequence, logits))
        return bool(reached)

    stored = request.retraces if request.retraces and request.retraces.tokens else None
    lead = yield from (_retrace if stored else _write)(request, prompt, vocabulary, is_reached)
    if not reached:
        return replace(lead, choice_mass=start.mass)
    ((sequence, logits),) = reached
    spaced = vocabulary.piece(int(np.argmax(logits))).startswith(b" ") and not openings[0].startswith(b" ")
    if spaced and sequence != prompt:
        choices = tuple(f" {choice}" for choice in choices)
    chosen = yield from _given(_choose(choices, sequence, vocabulary), sequence, logits)
    if stored:
        return stored
    return replace(_joined(lead, chosen), prompt_tokens=len(prompt), choice_mass=start.mass)


def _given(decoder: Decoder, sequence: list[int], logits: Logits) -> Decoder:
    """The same decoder, but it is not kept waiting for logits that are at hand."""
    try:
        wanted = next(decoder)
        wanted = decoder.send(logits) if wanted == sequence else wanted
        while True:
            wanted = decoder.send((yield wanted))
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]


def _joined(lead: Reply, chosen: Reply) -> Reply:
    """A choice that has no tokens of its own counts as one, so that the tokens still spell the text."""
    if not lead.tokens:
        return chosen
    share = chosen.choice_probabilities[chosen.text]
    tokens = [*lead.tokens, *(chosen.tokens or [chosen.text])]
    return replace(
        chosen,
        text=lead.text + chosen.text,
        reply_tokens=len(tokens),
        tokens=tokens,
        logprobs=[*lead.logprobs, *(chosen.logprobs or [log(share)])],
        top_logprobs=[*lead.top_logprobs, *(chosen.top_logprobs or [[]])],
        entropies=[*(lead.entropies or []), *(chosen.entropies or [0.0])],
        forced=lead.forced,
    )


def _write(
    request: Request, prompt: list[int], vocabulary: Vocabulary, until: Until | None = None
) -> Decoder:
    """Free text, greedy or sampled."""
    decoding = request.decoding
    rng = np.random.default_rng(request.seed) if decoding.temperature else None
    stop = decoding.stop.encode() if decoding.stop else None
    pieces: list[bytes] = []
    logprobs: list[float] = []
    entropies: list[float] = []
    tops: list[list[tuple[str, float]]] = []
    sequence, finish = list(prompt), "length"
    budget, forced = decoding.thinking_budget, None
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
        token = int(
            np.argmax(logits / decoding.temperature + rng.gumbel(size=logits.size) if rng else logits)
        )
        if vocabulary.ends_reply(token):
            if budget is not None and len(pieces) < budget and _closing(request, pieces, vocabulary):
                budget = len(pieces)  # it would end without an answer
                continue
            finish = "stop"
            break
        whole = vocabulary.piece(token)
        piece = whole.partition(stop)[0] if stop else whole
        if piece:
            total, entropy = _total_and_entropy(logits)
            entropies.append(entropy)
            pieces.append(piece)
            logprobs.append(_logprob(logits[token], total))
            tops.append([(token_text(vocabulary.piece(t)), _logprob(logits[t], total)) for t in _top(logits)])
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


def _retrace(
    request: Request, prompt: list[int], vocabulary: Vocabulary, until: Until | None = None
) -> Decoder:
    """The stored reply with its entropies. It takes the steps that `_write` took, and chooses nothing."""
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
        entropies.append(_total_and_entropy(logits)[1])
        if stop and done == len(pieces) - 1 and vocabulary.piece(likeliest).startswith(pieces[done] + stop):
            break  # the piece is what was left of a token that held the stop
        sequence = sequence + sorted(vocabulary.spelling(pieces[done]), key=lambda token: -logits[token])[:1]
    return replace(stored, entropies=entropies)


def _closing(request: Request, pieces: list[bytes], vocabulary: Vocabulary) -> list[int]:
    """The tokens that close the trace, if it is open. They end at the mark, so all are part of the trace."""
    traces = trained_traces(request.decoding.trace_marks)
    opened = traces.left_open(request.prompt)
    trace = traces.find(b"".join(pieces).decode("utf-8", "replace"), opened=bool(opened))
    marks = trace and not trace.closed and (trace.marks or opened)
    return vocabulary.tokenize(LAST_THOUGHT + marks.wrap_up.rstrip()) if marks else []


def _choose(allowed: tuple[str, ...], prompt: list[int], vocabulary: Vocabulary) -> Decoder:
    """The probability of every allowed reply, found by walking the tree of their tokens."""
    paths = {choice: vocabulary.tokenize(choice) for choice in allowed}
    probabilities: dict[str, float] = {}
    branches: list[tuple[list[int], list[str], float]] = [([], list(paths), 1.0)]
    while branches:
        stem, choices, mass = branches.pop()
        ended = [choice for choice in choices if paths[choice] == stem]
        if len(choices) == 1 or ended == choices:
            probabilities |= dict.fromkeys(choices, mass / len(choices))
            continue
        children: dict[int, list[str]] = {}
        for choice in choices:
            if choice not in ended:
                children.setdefault(paths[choice][len(stem)], []).append(choice)
        shares = np.ones(1)
        if ended or len(children) > 1:
            logits = yield prompt + stem
            own = logits[list(children)].astype(np.float64)
            # "9" ends wherever the next token does not make it "90" to "99"; elsewhere only children count.
            shares = np.exp(own - _log_total(logits if ended else own))
        probabilities |= {choice: mass * max(0.0, 1 - float(shares.sum())) / len(ended) for choice in ended}
        for (token, below), share in zip(children.items(), shares, strict=True):
            branches.append(([*stem, token], below, mass * float(share)))
    best = max(paths, key=probabilities.__getitem__)
    return Reply(
        text=best,
        finish="stop",
        prompt_tokens=len(prompt),
        reply_tokens=len(paths[best]),
        choice_probabilities={choice: probabilities[choice] for choice in paths},
    )


def _log_total(logits: NDArray[np.floating]) -> float:
    peak = logits.max()
    return float(peak) + log(np.exp(logits - peak).sum(dtype=np.float64))


def _total_and_entropy(logits: Logits) -> tuple[float, float]:
    peak = logits.max()
    below = np.maximum(logits - peak, LOWEST_LOGPROB)
    shares = np.exp(below)
    total = float(shares.sum(dtype=np.float64))
    # Not a dot product, for which NumPy would start threads that compete with llama.cpp's.
    mean_below = float(np.multiply(shares, below, out=below).sum()) / total
    return float(peak) + log(total), round(log(total) - mean_below, 7)


def _logprob(logit: np.floating, total: float) -> float:
    return round(min(0.0, max(float(logit) - total, LOWEST_LOGPROB)), 7)


def _top(logits: Logits) -> list[int]:
    # The peaks of a few blocks rule out nearly every token, many times faster than partitioning does.
    peaks = np.maximum.reduceat(logits, np.arange(0, logits.size, max(1, logits.size // 64)))
    best = np.flatnonzero(logits >= np.sort(peaks)[-TOP_LOGPROBS])
    return list(map(int, best[np.argsort(-logits[best], kind="stable")[:TOP_LOGPROBS]]))
