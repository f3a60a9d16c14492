"""How one reply is decoded, apart from how sequences are batched.

A decoder is a generator. It yields the tokens whose continuation it wants, is sent the logits that follow
them, and returns the reply.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from math import log
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from confscreen.core.hidden_states import Vector, trail_text
from confscreen.core.reasoning_traces import find_trace, left_open
from confscreen.core.replies import TOP_LOGPROBS, Decoding, Reply, Request, token_bytes, token_text
from confscreen.inference.llama.grammar import Grammar

Logits = NDArray[np.float32]
Decoder = Generator[list[int], Logits, Reply]
LatestState = Callable[[], Vector | None]  # at the token that the last logits follow
Path = tuple[int, ...]
LOWEST_LOGPROB = -1e4  # JSON has no minus infinity
# Without a last thought, a model tends to go on reasoning after the mark. It says nothing of confidence.
LAST_THOUGHT = "\n\nTime is up, so I will now give my final answer in the format asked for."


class Vocabulary(Protocol):
    def tokenize(self, text: str) -> list[int]: ...
    def piece(self, token: int) -> bytes: ...
    def ends_reply(self, token: int) -> bool: ...
    def spelling(self, piece: bytes) -> list[int]: ...
    def grammar(self, decoding: Decoding) -> Grammar: ...


def decoder_for(
    request: Request, prompt: list[int], vocabulary: Vocabulary, state: LatestState = lambda: None
) -> Decoder:
    decoding = request.decoding
    if decoding.choices:
        return _choose(request, prompt, vocabulary)
    if decoding.classes and not (decoding.temperature or decoding.held_after_trace or request.retraces):
        return _classify(request, prompt, vocabulary, state)
    return (_retrace if request.retraces else _write)(request, prompt, vocabulary)


def _write(request: Request, prompt: list[int], vocabulary: Vocabulary) -> Decoder:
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
        scores = logits / decoding.temperature + rng.gumbel(size=logits.size) if rng else logits
        if not grammar and _is_held(request, pieces):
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
            total, entropy = _total_and_entropy(logits)
            entropies.append(entropy)
            pieces.append(piece)
            logprobs.append(_logprob(logits[token], total))
            tops.append(_alternatives(logits, total, vocabulary))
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


def _retrace(request: Request, prompt: list[int], vocabulary: Vocabulary) -> Decoder:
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


def _is_held(request: Request, pieces: list[bytes]) -> bool:
    """Whether the reply must keep to its classes or its schema from here on."""
    decoding = request.decoding
    if not (decoding.classes or decoding.schema):
        return False
    if not decoding.held_after_trace:
        return True
    trace = find_trace(b"".join(pieces).decode("utf-8", "replace"), trained_only=True)
    return bool(trace and trace.closed)


def _closing(request: Request, pieces: list[bytes], vocabulary: Vocabulary) -> list[int]:
    """The tokens that close the trace, if it is open. They end at the mark, so all are part of the trace."""
    opened = left_open(request.prompt)
    trace = find_trace(b"".join(pieces).decode("utf-8", "replace"), opened=bool(opened), trained_only=True)
    marks = trace and not trace.closed and (trace.marks or opened)
    return vocabulary.tokenize(LAST_THOUGHT + marks.wrap_up.rstrip()) if marks else []


def _choose(request: Request, prompt: list[int], vocabulary: Vocabulary) -> Decoder:
    """The probability of every allowed reply, found by walking the tree of their tokens."""
    paths = {choice: tuple(vocabulary.tokenize(choice)) for choice in request.decoding.choices}
    probabilities: dict[str, float] = {}
    branches = [_Branch((), tuple(paths), 1.0)]
    while branches:
        branch = branches.pop()
        if branch.is_leaf(paths):
            probabilities |= dict.fromkeys(branch.choices, branch.mass / len(branch.choices))
        else:
            logits = (yield prompt + list(branch.stem)) if branch.forks(paths) else None
            branches += branch.split(paths, logits)
    best = max(paths, key=probabilities.__getitem__)
    return Reply(
        text=best,
        finish="stop",
        prompt_tokens=len(prompt),
        reply_tokens=len(paths[best]),
        choice_probabilities={choice: probabilities[choice] for choice in paths},
    )


def _classify(request: Request, prompt: list[int], vocabulary: Vocabulary, state: LatestState) -> Decoder:
    """The likeliest class, by the same tree. The heaviest branch is opened first, so the first leaf wins.

    The class's tokens are measured as those of a free reply are.
    """
    paths = {name: tuple(vocabulary.tokenize(name)) for name in request.decoding.classes}
    steps: dict[Path, _Step] = {}

    def read(stem: Path, below: tuple[str, ...]) -> Generator[list[int], Logits, Logits]:
        logits = yield prompt + list(stem)
        total, entropy = _total_and_entropy(logits)
        following = {token for name in below for token in paths[name][len(stem) : len(stem) + 1]}
        logprobs = {token: _logprob(logits[token], total) for token in following}
        steps[stem] = _Step(logprobs, entropy, _alternatives(logits, total, vocabulary), state())
        return logits

    best, others = _Branch((), tuple(paths), 1.0), list[_Branch]()
    while not best.is_leaf(paths):
        logits = (yield from read(best.stem, best.choices)) if best.forks(paths) else None
        for branch in best.split(paths, logits):
            heappush(others, branch)
        best = heappop(others)
    name, path = best.choices[0], paths[best.choices[0]]
    stems = [path[:length] for length in range(len(path) + 1)]
    for stem in stems:
        if stem not in steps:
            yield from read(stem, (name,))
    own = [steps[stem] for stem in stems]
    return Reply(
        text=name,
        finish="stop",
        prompt_tokens=len(prompt),
        reply_tokens=len(path),
        tokens=[token_text(vocabulary.piece(token)) for token in path],
        logprobs=[step.logprobs[token] for step, token in zip(own, path, strict=False)],
        top_logprobs=[step.alternatives for step in own[:-1]],
        choice_probabilities={b.choices[0]: b.mass for b in (best, *others) if len(b.choices) == 1},
        entropies=[step.entropy for step in own[:-1]],
        states=trail_text([step.state for step in own[1:]]),
    )


@dataclass(frozen=True)
class _Step:
    logprobs: dict[int, float]  # of the tokens that may follow
    entropy: float
    alternatives: list[tuple[str, float]]
    state: Vector | None


@dataclass(frozen=True)
class _Branch:
    """The allowed replies that begin with some tokens, and the probability that they share."""

    stem: Path
    choices: tuple[str, ...]
    mass: float

    def __lt__(self, other: "_Branch") -> bool:
        return self.mass > other.mass  # the heaviest tops a heap

    def is_leaf(self, paths: dict[str, Path]) -> bool:
        return len({paths[choice] for choice in self.choices}) == 1

    def forks(self, paths: dict[str, Path]) -> bool:
        return len(self._children(paths)) > 1

    def split(self, paths: dict[str, Path], logits: Logits | None) -> list["_Branch"]:
        """`logits` follow the stem, and are needed only where the branch forks."""
        children = self._children(paths)
        ended, shares = children.pop((), None), np.ones(1)
        if logits is not None:
            allowed = logits[[token for (token,) in children]].astype(np.float64)
            # "9" ends wherever the next token does not make it "90" to "99"; elsewhere only children count.
            shares = np.exp(allowed - _log_total(logits if ended else allowed))
        rest = (
            [_Branch(self.stem, tuple(ended), self.mass * max(0.0, 1 - float(shares.sum())))] if ended else []
        )
        return rest + [
            _Branch(self.stem + token, tuple(below), self.mass * float(share))
            for (token, below), share in zip(children.items(), shares, strict=True)
        ]

    def _children(self, paths: dict[str, Path]) -> dict[Path, list[str]]:
        """By their next token. Those that end here have none."""
        children: dict[Path, list[str]] = {}
        for choice in self.choices:
            children.setdefault(paths[choice][len(self.stem) : len(self.stem) + 1], []).append(choice)
        return children


def _alternatives(logits: Logits, total: float, vocabulary: Vocabulary) -> list[tuple[str, float]]:
    return [(token_text(vocabulary.piece(token)), _logprob(logits[token], total)) for token in _top(logits)]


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
