"""Decoders that score whole replies, by walking the tree of their tokens."""

from dataclasses import dataclass
from heapq import heappush, heappushpop
from math import exp

import numpy as np

from confscreen.core.hidden_states import Vector, trail_text
from confscreen.core.replies import Reply, token_text
from confscreen.inference.llama.decoders import (
    Decoder,
    LatestState,
    Logits,
    Vocabulary,
    alternatives,
    log_total,
    token_logprob,
    total_and_entropy,
)

Path = tuple[int, ...]
END = -1  # in a class's path, for any token that ends an answer
MOST_STEPS = 32  # after these, the branch at hand is followed to its end
LEAST_LOGPROB = -30  # of a token, so that no branch's mass rounds to zero


def choose(allowed: tuple[str, ...], prompt: list[int], vocabulary: Vocabulary) -> Decoder:
    """The probability of every allowed reply."""
    paths = {choice: tuple(vocabulary.tokenize(choice)) for choice in allowed}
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


def classify(
    classes: tuple[str, ...], prompt: list[int], vocabulary: Vocabulary, state: LatestState
) -> Decoder:
    """The class that the model is likeliest to write, whole and with nothing after it.

    The heaviest branch is opened first, so the first class to end wins, and most of the tree stays closed.
    Unlike a rating's, a branch keeps only its tokens' own probability. Otherwise a class that begins with a
    common word would get all of that word's.
    """
    paths = {name: (*vocabulary.tokenize(name), END) for name in classes}
    endings = {*vocabulary.end_tokens, *vocabulary.spelling(b"\n"), *vocabulary.spelling(b".")}
    steps: dict[Path, _Step] = {}
    best, others = _Branch((), tuple(paths), 1.0), list[_Branch]()
    while best.stem[-1:] != (END,):
        logits = yield prompt + list(best.stem)
        total, entropy = total_and_entropy(logits)
        children = best.children(paths)
        own_endings = [token for token in endings if (token,) not in children]
        scores = {token: logits[own_endings if token == END else [token]] for (token,) in children}
        logprobs = {token: token_logprob(np.float64(log_total(own)), total) for token, own in scores.items()}
        steps[best.stem] = _Step(logprobs, entropy, alternatives(logits, total, vocabulary), state())
        opened = sorted(
            _Branch(best.stem + token, tuple(below), best.mass * exp(max(logprobs[token[0]], LEAST_LOGPROB)))
            for token, below in children.items()
        )
        for branch in opened[1:]:
            heappush(others, branch)
        best = heappushpop(others, opened[0]) if len(steps) < MOST_STEPS else opened[0]
    name, path = best.choices[0], best.stem[:-1]
    own = [steps[path[:length]] for length in range(len(path) + 1)]
    # A closed branch counts with all that its classes could hold, so the share errs low.
    share = best.mass / (best.mass + sum(branch.mass for branch in others) or 1)
    return Reply(
        text=name,
        finish="stop",
        prompt_tokens=len(prompt),
        reply_tokens=len(path),
        tokens=[token_text(vocabulary.piece(token)) for token in path],
        logprobs=[step.logprobs[token] for step, token in zip(own, path, strict=False)],
        top_logprobs=[step.alternatives for step in own[:-1]],
        choice_probabilities={name: share},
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
        return len(self.children(paths)) > 1

    def split(self, paths: dict[str, Path], logits: Logits | None) -> list["_Branch"]:
        """`logits` follow the stem, and are needed only where the branch forks."""
        children = self.children(paths)
        ended, shares = children.pop((), None), np.ones(1)
        if logits is not None:
            allowed = logits[[token for (token,) in children]].astype(np.float64)
            # "9" ends wherever the next token does not make it "90" to "99"; elsewhere only children count.
            shares = np.exp(allowed - log_total(logits if ended else allowed))
        rest = (
            [_Branch(self.stem, tuple(ended), self.mass * max(0.0, 1 - float(shares.sum())))] if ended else []
        )
        return rest + [
            _Branch(self.stem + token, tuple(below), self.mass * float(share))
            for (token, below), share in zip(children.items(), shares, strict=True)
        ]

    def children(self, paths: dict[str, Path]) -> dict[Path, list[str]]:
        """By their next token. Those that end here have none."""
        children: dict[Path, list[str]] = {}
        for choice in self.choices:
            children.setdefault(paths[choice][len(self.stem) : len(self.stem) + 1], []).append(choice)
        return children
