"""A llama.cpp context that holds many sequences, and knows which tokens each has in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from confscreen.core.hidden_states import Vector
from confscreen.errors import UserError
from confscreen.inference.llama.decoders import Logits
from confscreen.inference.llama.hidden_states import Untapped, tap_for
from confscreen.inference.llama.library import last_error, llama_cpp
from confscreen.inference.llama.model import LlamaModel

CPU_TILE = 16  # llama.cpp multiplies for this many tokens at once, so a pass of 17 costs as much as one of 32
FEWEST_TILED = 8  # in a smaller pass, each token is paid for


@dataclass(frozen=True)
class CacheLayout:
    """How the cache and attention are arranged. It changes speed and rounding only."""

    flash_attention: bool = True
    unified_cache: bool = True
    step_tokens: int = 512  # the most tokens in one forward pass


@dataclass(frozen=True)
class Feed:
    """Tokens to append to one sequence."""

    sequence: int
    tokens: list[int]
    wants_logits: bool
    draft: Sequence[int] = ()  # guesses that follow them, each of which gets logits too


@dataclass(frozen=True)
class Output:
    """What the model gives at one token. It is valid until the next pass."""

    logits: Logits
    state: Vector | None


class LlamaContext:
    def __init__(
        self,
        model: LlamaModel,
        layout: CacheLayout,
        *,
        sequences: int,
        cells: int,
        threads: int,
        states: bool = False,
    ) -> None:
        params = llama_cpp.llama_context_default_params()
        params.n_ctx = cells
        params.n_seq_max = sequences
        params.n_batch = params.n_ubatch = layout.step_tokens
        params.n_outputs_max = min(sequences + CPU_TILE, layout.step_tokens)
        params.n_threads = params.n_threads_batch = threads
        params.kv_unified = layout.unified_cache
        params.flash_attn_type = (
            llama_cpp.LLAMA_FLASH_ATTN_TYPE_AUTO
            if layout.flash_attention
            else llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        )
        self.shares_cells = layout.unified_cache and not model.is_recurrent  # a copy then takes no room
        # Otherwise llama.cpp splits a pass, and its rows come in another order.
        self._tap = tap_for(model) if states and self.shares_cells else Untapped()
        self._tap.prepare(params)
        handle = llama_cpp.llama_init_from_model(model.handle, params)
        if not handle:
            raise MemoryError(last_error())
        memory = llama_cpp.llama_get_memory(handle)
        assert memory
        self._handle, self._memory = handle, memory
        self._tap.attach(handle)
        self._batch = llama_cpp.llama_batch_init(layout.step_tokens, 0, 1)
        self._vocabulary_size = model.vocabulary_size
        self._window = llama_cpp.llama_model_n_swa(model.handle)  # 0 if attention does not slide
        self.cells, self.step_tokens = cells, layout.step_tokens
        self.tile = 1 if model.on_gpu else CPU_TILE
        # It takes a tile with empty places, and a wrong guess must be cheap to take back.
        self.can_draft = self.tile > 1 and self.shares_cells and not self._window
        self.cached: list[list[int]] = [[] for _ in range(sequences)]

    def close(self) -> None:
        self._tap.close()
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._handle)

    def rewind(self, sequence: int, length: int) -> None:
        """Keep the first `length` tokens, or none if the model's state cannot be rolled back."""
        if length < len(self.cached[sequence]):
            whole = self._holds_window_before(sequence, length)
            if not (whole and llama_cpp.llama_memory_seq_rm(self._memory, sequence, length, -1)):
                llama_cpp.llama_memory_seq_rm(self._memory, sequence, -1, -1)
                length = 0
            del self.cached[sequence][length:]

    def _holds_window_before(self, sequence: int, position: int) -> bool:
        """llama.cpp reuses the cells that a sliding window has passed, and then attends without them."""
        if not self._window:
            return True
        oldest: int = llama_cpp.llama_memory_seq_pos_min(self._memory, sequence)
        return bool(oldest <= max(0, position - self._window + 1))

    def copy(self, source: int, target: int) -> None:
        self.rewind(target, 0)
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, -1, -1)
        self.cached[target] = list(self.cached[source])

    def decode(self, feeds: Sequence[Feed]) -> dict[int, list[Output]]:
        """One forward pass. A sequence has an output at its last token, and at each of its draft."""
        batch, row, rows = self._batch, 0, {}
        for feed in feeds:
            tokens = [*feed.tokens, *feed.draft]
            for position, token in enumerate(tokens, len(self.cached[feed.sequence])):
                batch.token[row], batch.pos[row] = token, position
                batch.n_seq_id[row], batch.seq_id[row][0], batch.logits[row] = 1, feed.sequence, False
                row += 1
            self.cached[feed.sequence] += tokens
            if feed.wants_logits:
                rows[feed.sequence] = range(row - 1 - len(feed.draft), row)
                for wanted in rows[feed.sequence]:
                    batch.logits[wanted] = True
        batch.n_tokens = row
        if self._tap.decode(batch):
            raise UserError(f"llama.cpp could not decode ({last_error()}). Lower `batch` and run again.")
        states = self._tap.rows(row)
        return {
            sequence: [Output(self._logits(row), None if states is None else states[row]) for row in own]
            for sequence, own in rows.items()
        }

    def _logits(self, row: int) -> Logits:
        logits = llama_cpp.llama_get_logits_ith(self._handle, row)
        return np.ctypeslib.as_array(logits, (self._vocabulary_size,))
