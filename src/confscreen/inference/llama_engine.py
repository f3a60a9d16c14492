"""Continuous batching: many sequences in one context, each slot refilled as soon as its reply ends."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from os.path import commonprefix
from pathlib import Path

from confscreen.errors import UserError
from confscreen.inference.decoders import Decoder, decoder_for
from confscreen.inference.llama_context import Feed, Layout, LlamaContext
from confscreen.inference.llama_model import LlamaModel, llama_cpp
from confscreen.inference.replies import Reply, Request

DEFAULT_BATCH = 64
WORKING_MEMORY = 1536 * 2**20  # compute buffers and logits
CACHE_SHARE = 0.75  # of the memory left after that
ONE_AT_A_TIME = Layout(flash_attention=False)  # as `Llama()` runs, so that the two round alike

log = logging.getLogger(__name__)


@dataclass
class _Slot:
    request: Request
    decoder: Decoder
    wanted: list[int]  # the tokens whose next logits the decoder waits for


def fitting_batch(free_bytes: int, bytes_per_token: int, tokens_per_sequence: int) -> int:
    """How many sequences of the longest possible length fit in memory."""
    budget = (free_bytes - WORKING_MEMORY) * CACHE_SHARE
    return max(1, int(budget // max(1, bytes_per_token * tokens_per_sequence)))


class LlamaEngine:
    def __init__(
        self,
        path: Path,
        *,
        threads: int,
        batch: int | None = None,
        gpu_layers: int = -1,
        layout: Layout | None = None,
    ) -> None:
        self.model = LlamaModel(path, gpu_layers=gpu_layers)
        self._threads, self._batch = threads, batch
        self._layout = layout or (ONE_AT_A_TIME if batch == 1 else Layout())

    def close(self) -> None:
        self.model.close()

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        # Long prompts tend to get long replies, which should not be left running alone at the end.
        queue = deque(sorted(((self._fitting_tokens(r), r) for r in requests), key=lambda job: -len(job[0])))
        prefix = [] if self._batch == 1 else _shared([prompt[:-1] for prompt, _ in queue])
        longest = max(len(prompt) + request.decoding.max_tokens for prompt, request in queue)
        context, slots = self._open_context(len(queue), len(prefix), longest)
        settings = {
            "name": "llama-cpp-python",
            "version": llama_cpp.__version__,
            "batch": slots,
            "threads": self._threads,
            "gpu": self.model.on_gpu,
            **asdict(self._layout),
        }
        with closing(context):
            for request, reply in self._run(context, slots, queue, prefix):
                yield request, replace(reply, engine=settings)

    def _fitting_tokens(self, request: Request) -> list[int]:
        prompt = self.model.tokenize_prompt(request.prompt)
        if len(prompt) + request.decoding.max_tokens > self.model.context_limit:
            raise UserError(
                f"Item '{request.item_id}' needs {len(prompt):,} prompt tokens and {request.decoding.max_tokens:,} "
                f"for the reply, but the model takes {self.model.context_limit:,} in all. "
                "Shorten the item or lower `max_tokens`."
            )
        return prompt

    def _open_context(self, requests: int, prefix: int, longest: int) -> tuple[LlamaContext, int]:
        shared = prefix if self._layout.unified_cache and not self.model.is_recurrent else 0
        free = self.model.free_memory()
        fitting = fitting_batch(free, self.model.cache_bytes_per_token, longest - shared)
        slots = min(requests, self._batch or DEFAULT_BATCH, fitting)
        while True:
            cells = shared + slots * (longest - shared) + (prefix - shared)
            try:
                # The extra sequence holds the shared prefix.
                return LlamaContext(
                    self.model,
                    self._layout,
                    sequences=slots + 1,
                    cells=cells if self._layout.unified_cache else (slots + 1) * longest,
                    threads=self._threads,
                ), slots
            except MemoryError as error:
                if slots == 1:
                    raise UserError(
                        f"No memory for even one sequence ({error}). Lower `max_tokens` or `gpu_layers`."
                    ) from error
                slots //= 2
                log.info("The cache did not fit. Trying %d sequences.", slots)

    def _run(
        self, context: LlamaContext, slots: int, queue: deque[tuple[list[int], Request]], prefix: list[int]
    ) -> Iterator[tuple[Request, Reply]]:
        step = self._layout.step_tokens
        for start in range(0, len(prefix), step):
            context.decode([Feed(slots, prefix[start : start + step], wants_logits=False)])
        active: dict[int, _Slot] = {}
        while queue or active:
            for sequence in range(slots):
                if queue and sequence not in active:
                    prompt, request = queue.popleft()
                    decoder = decoder_for(request, prompt, self.model)
                    active[sequence] = _Slot(request, decoder, next(decoder))
                    context.copy(slots, sequence)
            for sequence, logits in context.decode(_next_feeds(context, active, step)).items():
                slot = active[sequence]
                try:
                    slot.wanted = slot.decoder.send(logits)
                except StopIteration as finished:
                    del active[sequence]
                    context.rewind(sequence, 0)
                    yield slot.request, finished.value
                else:
                    if slot.wanted[:-1] != context.cached[sequence]:
                        context.rewind(sequence, len(_shared([slot.wanted[:-1], context.cached[sequence]])))


def _next_feeds(context: LlamaContext, active: dict[int, _Slot], room: int) -> list[Feed]:
    """Fill one forward pass, sequences nearest to their logits first."""
    pending = {sequence: slot.wanted[len(context.cached[sequence]) :] for sequence, slot in active.items()}
    feeds = []
    for sequence, tokens in sorted(pending.items(), key=lambda entry: len(entry[1])):
        if room > 0:
            feeds.append(Feed(sequence, tokens[:room], wants_logits=len(tokens) <= room))
            room -= len(tokens)
    return sorted(feeds, key=lambda feed: feed.sequence)


def _shared(sequences: list[list[int]]) -> list[int]:
    return list(commonprefix(sequences))  # type: ignore[arg-type]  # typed for text, works on any sequence
