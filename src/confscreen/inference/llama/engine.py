"""llama.cpp as an engine: fitting a set of requests to the model's context and the machine's memory."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

from confscreen.core.replies import Reply, Request
from confscreen.errors import UserError
from confscreen.inference.engines import ItemRefusedError, WorkListener, ignore_work
from confscreen.inference.llama.context import CacheLayout, LlamaContext
from confscreen.inference.llama.jobs import JobMaker
from confscreen.inference.llama.library import llama_cpp
from confscreen.inference.llama.literal_tokens import PromptTokenizer
from confscreen.inference.llama.model import LlamaModel
from confscreen.inference.llama.repacking import should_repack
from confscreen.inference.llama.scheduler import Scheduler, reading_order
from confscreen.inference.llama.work_done import Workload
from confscreen.inference.shared_opening import shared_length

DEFAULT_BATCH = 128
RECURRENT_BATCH = 16  # each sequence of such a model has a large state of its own
CPU_CACHE_CELLS = 6144
WORKING_MEMORY = 1536 * 2**20  # compute buffers and logits
CACHE_SHARE = 0.75  # of the memory left after that
ONE_AT_A_TIME = CacheLayout(flash_attention=False)  # as `Llama()` runs, so that the two round alike

log = logging.getLogger(__name__)


def size_cache(
    batch: int, longest: int, free_bytes: int, bytes_per_token: int, *, on_gpu: bool
) -> tuple[int, int]:
    """The number of sequences, and of cache cells for them. `longest` is the most cells that one can need.

    On a GPU every sequence gets room for its longest reply. On a CPU, where clearing a large cache takes
    longer than a short run, they share a smaller one, since most replies end early.
    """
    affordable = max(longest, int((free_bytes - WORKING_MEMORY) * CACHE_SHARE) // max(1, bytes_per_token))
    if on_gpu:
        batch = min(batch, affordable // longest)
        return batch, batch * longest
    return batch, min(affordable, batch * longest, max(CPU_CACHE_CELLS, 16 * longest))


class LlamaEngine:
    def __init__(
        self,
        path: Path,
        *,
        threads: int,
        batch: int | None = None,
        gpu_layers: int = -1,
        layout: CacheLayout | None = None,
    ) -> None:
        self._repack = batch == 1 or should_repack(path)  # alone, it runs as `Llama()` does
        self.model = LlamaModel(path, gpu_layers=gpu_layers, repack=self._repack)
        self._tokenizer, self._threads = PromptTokenizer(self.model), threads
        self._batch = batch or (RECURRENT_BATCH if self.model.is_recurrent else DEFAULT_BATCH)
        self._layout = layout or (ONE_AT_A_TIME if batch == 1 else CacheLayout())

    def close(self) -> None:
        self.model.close()

    def generate(
        self, requests: Sequence[Request], on_work: WorkListener = ignore_work
    ) -> Iterator[tuple[Request, Reply]]:
        read = list(map(self._fitting_tokens, requests))
        # Alone, each prompt is read whole, so that its reply does not depend on the other items.
        shared = 0 if self._batch == 1 else shared_length([tokens[:-1] for tokens in read])
        prompts = [(read[n], requests[n]) for n in reading_order(read, shared)]
        longest = max(len(tokens) + request.decoding.max_tokens for tokens, request in prompts)
        followed = [(tokens, request) for tokens, request in prompts if request.follow_ups]
        follow_ups, added, most_added = self._growth(*followed[0]) if followed else (0, 0, 0)
        longest = min(longest + most_added, self.model.limit_at(longest))
        states = any(request.keep_states for request in requests)
        with closing(self._open_context(len(prompts), shared, longest, states=states)) as context:
            batch = len(context.cached) - 1
            settings = {
                "name": "llama-cpp-python",
                "version": llama_cpp.__version__,
                "batch": batch,
                "threads": self._threads,
                "gpu": self.model.on_gpu,
                "repack": self._repack,
                **asdict(self._layout),
            }
            own_tokens = {request.prompt: len(tokens) - shared for tokens, request in prompts}
            workload = Workload(own_tokens, len(prompts), batch, on_work)
            workload.expect_follow_ups(len(followed) * follow_ups, added)
            prefix = prompts[0][0][:shared]
            maker = JobMaker(self.model, self._tokenizer, workload, prefix, longest)
            jobs = (maker.job(request, tokens) for tokens, request in prompts)
            for request, reply in Scheduler(context, prefix, jobs, added).run():
                yield request, replace(reply, engine=settings)

    def _growth(self, prompt: list[int], request: Request) -> tuple[int, int, int]:
        """Its follow-ups' number, the tokens that one usually adds to the sequence, and the most."""
        if not (later := request.likely_follow_ups()):
            return 0, 0, 0
        added = [max(0, len(self._tokenizer.tokenize(r.prompt, r.literals)) - len(prompt)) for r in later]
        return len(later), sum(added) // len(later), max(added) + max(r.decoding.max_tokens for r in later)

    def _fitting_tokens(self, request: Request) -> list[int]:
        prompt, reply = (
            self._tokenizer.tokenize(request.prompt, request.literals),
            request.decoding.max_tokens,
        )
        if len(prompt) + reply > self.model.context_limit:
            setting = "thinking_budget" if request.decoding.thinking_budget else "max_tokens"
            needs = (
                f"needs {len(prompt):,} prompt tokens and {reply:,} for the reply, "
                f"but the model takes {self.model.context_limit:,} in all"
            )
            message = f"Item '{request.item_id}' {needs}. Shorten the item or lower `{setting}`."
            raise ItemRefusedError(message, request.item_id, f"it {needs}")
        return prompt

    def _open_context(
        self, requests: int, prefix: int, longest: int, *, states: bool = False
    ) -> LlamaContext:
        model, batch = self.model, min(self._batch, requests)
        while True:
            batch, cells = size_cache(
                batch, longest, model.free_memory(), model.cache_bytes_per_token, on_gpu=model.on_gpu
            )
            # A split cache gives every sequence the same room, the prefix's too.
            cells = cells + prefix if self._layout.unified_cache else (batch + 1) * longest
            if model.limit_at(longest) == model.short_context:
                cells = min(cells, model.limit_at(longest))
            try:
                return LlamaContext(
                    model,
                    self._layout,
                    sequences=batch + 1,
                    cells=cells,
                    threads=self._threads,
                    states=states,
                )
            except MemoryError as error:
                if batch == 1:
                    raise UserError(
                        f"No memory for even one sequence ({error}). Lower `max_tokens` or `gpu_layers`."
                    ) from error
                batch //= 2
                log.info("The cache did not fit. Trying %d sequences.", batch)
