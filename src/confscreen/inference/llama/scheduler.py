"""Continuous batching: many sequences in one context, with slots refilled as replies end."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from confscreen.core.hidden_states import StateTrail, Vector
from confscreen.core.replies import Reply, Request
from confscreen.inference.llama.context import FEWEST_TILED, Feed, LlamaContext, Output
from confscreen.inference.llama.decoders import Decoder
from confscreen.inference.llama.drafts import Drafts
from confscreen.inference.shared_opening import shared_length

GROWING_ROOM = 8  # cache cells kept free for each sequence when a new one is let in
PASS_COST = 32  # in tokens: what a pass spends on the weights, however few tokens it has
FEWEST_DRAFTING = 5  # sequences. Fewer are cheaper alone than a tile is
SHARED_RUN = 8  # unread tokens that two prompts must share for one to wait for the other


@dataclass
class Job:
    request: Request
    decoder: Decoder
    wanted: list[int]  # the tokens whose next logits the decoder waits for
    trail: StateTrail | None = None
    last_pass: int = 0  # the number of the pass that last gave it logits
    inherited: bool = False  # it goes on from another job's cache
    heirs: "Callable[[Reply], list[Job]]" = lambda _: []  # they take over its sequence, one after another
    latest: list[Vector] = field(default_factory=list)  # the last state, where its decoder can see it

    def note(self, state: Vector) -> None:
        self.latest[:] = [state]
        if self.trail:
            self.trail.add(state)
        else:
            self.trail = StateTrail.at_prompt_end(state)

    def with_states(self, reply: Reply) -> Reply:
        """A decoder that tries several ways gives the states along the one that it took."""
        return replace(reply, states=self.trail.as_text()) if self.trail and not reply.states else reply


def reading_order(prompts: Sequence[list[int]], prefix: int) -> list[int]:
    """Their indices. Prompts that open alike are neighbours, so that the opening is read once.

    Long ones go first: they tend to get long replies, which should not be left running alone at the end.
    """
    openings = [tuple(tokens[prefix : prefix + SHARED_RUN]) for tokens in prompts]
    longest: dict[tuple[int, ...], int] = {}
    for opening, tokens in zip(openings, prompts, strict=True):
        longest[opening] = max(len(tokens), longest.get(opening, 0))
    return sorted(range(len(prompts)), key=lambda n: (-longest[openings[n]], prompts[n]))


class Scheduler:
    """The context's last sequence holds the prefix, which is decoded once and shared by the others."""

    def __init__(
        self, context: LlamaContext, prefix: list[int], jobs: Iterable[Job], heir_tokens: int = 0
    ) -> None:
        """`heir_tokens` is about how many an heir adds to the sequence that it takes over."""
        self._context, self._prefix, self._fresh = context, prefix, iter(jobs)
        self._heir_tokens = heir_tokens
        self._slots = len(context.cached) - 1
        self._waiting: deque[Job] = deque()
        self._active: dict[int, Job] = {}  # by sequence, oldest first
        self._drafts = Drafts()

    def run(self) -> Iterator[tuple[Request, Reply]]:
        context = self._context
        for start in range(0, len(self._prefix), context.step_tokens):
            context.decode([Feed(self._slots, self._prefix[start : start + context.step_tokens], False)])
        for number, _ in enumerate(iter(self._fill_slots, False), 1):
            twins = self._twins()
            followers = self._followers(twins)
            decoded = context.decode(self._drafted(self._next_feeds(s for s in twins if s not in followers)))
            for follower, leader in followers.items():
                if len(context.cached[leader]) > len(context.cached[follower]):
                    self._take_over(leader, follower)
            for leader, outputs in decoded.items():
                for twin in twins[leader]:
                    context.copy(leader, twin)
                for sequence in (leader, *twins[leader]):
                    job = self._active[sequence]
                    job.last_pass = number
                    try:
                        self._advance(job, outputs, context.cached[sequence])
                    except StopIteration as finished:
                        yield job.request, job.with_states(finished.value)
                        self._hand_over(sequence, job.heirs(finished.value))
                    else:
                        self._rewind(sequence, job.wanted[:-1])

    def _advance(self, job: Job, outputs: list[Output], cached: list[int]) -> None:
        """Gives the decoder one output after another, for as long as it follows the draft."""
        for length, output in enumerate(outputs, len(job.wanted)):
            if job.wanted != cached[:length]:
                return
            if job.request.keep_states and output.state is not None:
                job.note(output.state)
            job.wanted = job.decoder.send(output.logits)
            if self._context.can_draft:
                self._drafts.learn(job.wanted)

    def _drafted(self, feeds: list[Feed]) -> list[Feed]:
        """With guesses in the places that a few single tokens leave empty in their tile.

        Larger passes get none: runs of unequal length attend over all sequences' cells, which is slow.
        """
        context = self._context
        if not context.can_draft or len(feeds) < FEWEST_DRAFTING or any(len(f.tokens) > 1 for f in feeds):
            return feeds
        room = min(min(context.tile, context.step_tokens) - len(feeds), self._free_cells())
        wanted = {feed.sequence: self._active[feed.sequence].wanted for feed in feeds if feed.wants_logits}
        drafts = self._drafts.propose(wanted, room)
        if len(feeds) + sum(map(len, drafts.values())) < FEWEST_TILED:
            return feeds
        return [replace(feed, draft=drafts.get(feed.sequence, ())) for feed in feeds]

    def _hand_over(self, sequence: int, heirs: list[Job]) -> None:
        if not heirs:
            self._release(sequence)
            return
        self._active[sequence] = replace(heirs[0], inherited=True, heirs=lambda _: heirs[1:])
        self._rewind(sequence, heirs[0].wanted[:-1])

    def _rewind(self, sequence: int, tokens: list[int]) -> None:
        """Keep in the cache what begins `tokens`."""
        context = self._context
        context.rewind(sequence, shared_length([tokens, context.cached[sequence]]))
        if not context.cached[sequence]:
            # A prefix of its own would take time, and cells that are not counted.
            context.copy(self._slots, sequence)

    def _take_over(self, source: int, sequence: int) -> None:
        """Start from as much of `source` as the sequence's own tokens begin with."""
        self._context.copy(source, sequence)
        self._rewind(sequence, self._active[sequence].wanted[:-1])

    def _followers(self, sequences: Iterable[int]) -> dict[int, int]:
        """Each prompt that waits for another to read what both go on with, such as a passage."""
        leaders: dict[tuple[int, ...], int] = {}
        followers = {}
        for sequence in sequences if self._context.shares_cells else ():
            wanted, end = self._active[sequence].wanted, len(self._context.cached[sequence]) + SHARED_RUN
            if (
                len(wanted) > end
                and (leader := leaders.setdefault(tuple(wanted[:end]), sequence)) != sequence
            ):
                followers[sequence] = leader
        return followers

    def _twins(self) -> dict[int, list[int]]:
        """Each sequence to decode, and those that want the same tokens, as samples of one prompt often do."""
        alike: dict[tuple[int, ...], list[int]] = {}
        for sequence, job in self._active.items():
            alike.setdefault(tuple(job.wanted), []).append(sequence)
        return {leader: others for leader, *others in alike.values()}

    def _fill_slots(self) -> bool:
        """Make the active jobs fit the cache. False once there are none left."""
        while self._free_cells() < 0:
            # Replies outgrew the cache. The youngest waits, and is later read back in like a prompt.
            self._waiting.appendleft(self._release(next(reversed(self._active))))
        free = [sequence for sequence in range(self._slots) if sequence not in self._active]
        # Prompts are read in passes of their own, so wait until a pass is worth its fixed cost.
        if len(free) * 8 < self._slots or (self._active and self._free_cells() * 4 < self._context.cells):
            return True
        for sequence in free:
            job = self._waiting.popleft() if self._waiting else next(self._fresh, None)
            if job is None:
                break
            if self._active and self._own_cells(job) + self._growing_room() > self._free_cells():
                self._waiting.appendleft(job)
                break
            neighbour = next(reversed(self._active), self._slots)
            self._active[sequence] = job
            self._take_over(neighbour if self._context.shares_cells else self._slots, sequence)
        return bool(self._active)

    def _next_feeds(self, sequences: Iterable[int]) -> list[Feed]:
        """Prompts, or else one token for every sequence: attention is slow on a mix of the two."""
        pending = {s: self._active[s].wanted[len(self._context.cached[s]) :] for s in sequences}
        prompts = {sequence: tokens for sequence, tokens in pending.items() if len(tokens) > 1}
        if len(prompts) < len(pending) and self._can_wait(prompts):
            pending, prompts = {s: tokens for s, tokens in pending.items() if s not in prompts}, {}
        feeds: list[Feed] = []
        room, tile = self._context.step_tokens, self._context.tile
        whole, rest = len(pending) // tile * tile, len(pending) % tile
        if not prompts and rest * PASS_COST < (tile - rest) * whole:
            room = min(room, whole)  # the rest cost less in the next pass, where they go first
        for sequence in prompts or sorted(pending, key=lambda s: self._active[s].last_pass):
            tokens = pending[sequence]
            feeds.append(Feed(sequence, tokens[:room], wants_logits=len(tokens) <= room))
            if (room := room - len(tokens)) <= 0:
                break
        # llama.cpp splits a pass over separate caches wherever the sequences are out of order.
        return sorted(feeds, key=lambda feed: feed.sequence)

    def _can_wait(self, prompts: dict[int, list[int]]) -> bool:
        """Heirs come one by one, so theirs are gathered until they fill a pass or hold up many slots."""
        return (
            all(self._active[sequence].inherited for sequence in prompts)
            and sum(map(len, prompts.values())) < self._context.step_tokens
            and len(prompts) * 3 < self._slots
        )

    def _release(self, sequence: int) -> Job:
        self._context.rewind(sequence, 0)
        return self._active.pop(sequence)

    def _own_cells(self, job: Job) -> int:
        return len(job.wanted) - len(self._prefix) * self._context.shares_cells

    def _growing_room(self) -> int:
        followed = sum(bool(job.request.follow_ups) for job in self._active.values())
        return GROWING_ROOM * len(self._active) + self._heir_tokens * followed

    def _free_cells(self) -> int:
        return self._context.cells - len(self._prefix) - sum(map(self._own_cells, self._active.values()))
