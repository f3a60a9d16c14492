"""Guesses at a reply's next tokens, from the prompts and replies so far.

A CPU pays for whole tiles of tokens, so the empty places of a pass can check guesses for nothing. A right one
saves its sequence a pass. The decoder still chooses every token itself.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping

# By the number of tokens that match, longest first: how many sightings are added that went on otherwise.
DOUBTS = {4: 0.3, 3: 0.5, 2: 1.0, 1: 2.0}
REPEATS = {3: 0.75, 2: 0.6, 1: 0.3}  # likewise, the chance that a sequence goes on as it did itself before
LEAST_CHANCE = 0.05
LOOK_BACK = 256  # tokens of its own that a sequence may repeat
MOST_RUNS = 50_000  # remembered, so that memory stays flat


class Drafts:
    def __init__(self) -> None:
        self._next: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)

    def learn(self, tokens: list[int]) -> None:
        """Notes how the last token followed those before it."""
        if len(self._next) > MOST_RUNS:
            self._next.clear()
        for length in DOUBTS:
            self._next[tuple(tokens[-length - 1 : -1])][tokens[-1]] += 1

    def propose(self, sequences: Mapping[int, list[int]], room: int) -> dict[int, list[int]]:
        """At most `room` tokens in all, those first that are likeliest to be used."""
        drafts: dict[int, list[int]] = {sequence: [] for sequence in sequences}
        offers: list[tuple[float, int, int]] = []

        def offer(sequence: int, reached: float) -> None:
            chance, token = self._guess(sequences[sequence][-LOOK_BACK:] + drafts[sequence])
            if reached * chance > LEAST_CHANCE:
                heapq.heappush(offers, (-reached * chance, sequence, token))

        for sequence in sequences if room > 0 else ():
            offer(sequence, 1)
        while offers and room > 0:
            unlikeliness, sequence, token = heapq.heappop(offers)
            drafts[sequence].append(token)
            room -= 1
            offer(sequence, -unlikeliness)
        return drafts

    def _guess(self, tokens: list[int]) -> tuple[float, int]:
        return max(self._as_others_did(tokens), _as_before(tokens))

    def _as_others_did(self, tokens: list[int]) -> tuple[float, int]:
        for length, doubt in DOUBTS.items():
            if seen := self._next.get(tuple(tokens[-length:])):
                token, times = seen.most_common(1)[0]
                return times / (seen.total() + doubt), token
        return 0, 0


def _as_before(tokens: list[int]) -> tuple[float, int]:
    """What followed the latest of the longest earlier matches of the end."""
    ends = [at + 1 for at, token in enumerate(tokens[:-1]) if token == tokens[-1]]
    for length, chance in REPEATS.items():
        for end in reversed(ends):
            if tokens[max(0, end - length) : end] == tokens[-length:]:
                return chance, tokens[end]
    return 0, 0
