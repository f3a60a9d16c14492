"""Decoders that score whole replies, by walking the tree of their tokens."""

from collections.abc import Generator
from dataclasses import dataclass
from heapq import heappop, heappush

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
    """The likeliest class, by the same tree. The heaviest branch is opened first, so the first leaf wins.

    The class's tokens are measured as those of a free reply are.
    """
    paths = {name: tuple(vocabulary.tokenize(name)) for name in classes}
    steps: dict[Path, _Step] = {}

    def read(stem: Path, below: tuple[str, ...]) -> Generator[list[int], Logits, Logits]:
        logits = yield prompt + list(stem)
        total, entropy = total_and_entropy(logits)
        following = {token for name in below for token in paths[name][len(stem) : len(stem) + 1]}
        logprobs = {token: token_logprob(logits[token], total) for token in following}
        steps[stem] = _Step(logprobs, entropy, alternatives(logits, total, vocabulary), state())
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
            shares = np.exp(allowed - log_total(logits if ended else allowed))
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
