"""A GGUF model loaded by llama.cpp: its vocabulary, its metadata and the memory around it."""

import ctypes
import os
import unicodedata
import warnings
from functools import cached_property
from pathlib import Path

import psutil
from llguidance import LLTokenizer

from confscreen.core.replies import Decoding
from confscreen.errors import UserError
from confscreen.inference.llama.grammar import Grammar
from confscreen.inference.llama.library import free_gpu_memory, last_error, llama_cpp, start_backend
from confscreen.inference.weights.tokenizer import NORMAL_FORM_KEY


class LlamaModel:
    def __init__(
        self, path: Path, *, gpu_layers: int = -1, vocabulary_only: bool = False, repack: bool = True
    ) -> None:
        start_backend()
        params = llama_cpp.llama_model_default_params()
        params.n_gpu_layers = gpu_layers
        params.vocab_only = vocabulary_only
        params.use_extra_bufts = repack
        self.on_gpu = gpu_layers != 0 and bool(llama_cpp.llama_supports_gpu_offload())
        handle = llama_cpp.llama_model_load_from_file(bytes(path), params)
        if not handle:
            hint = ", or lower `gpu_layers` if the GPU is too small" if self.on_gpu else ""
            raise UserError(f"Cannot load {path} ({last_error()}). Replace it with a whole GGUF file{hint}.")
        vocabulary = llama_cpp.llama_model_get_vocab(handle)
        assert vocabulary
        self.handle, self.vocabulary = handle, vocabulary
        self.vocabulary_size = llama_cpp.llama_vocab_n_tokens(vocabulary)
        self.bos = llama_cpp.llama_vocab_bos(vocabulary)
        self.eos = llama_cpp.llama_vocab_eos(vocabulary)
        self._pieces: dict[int, bytes] = {}

    def close(self) -> None:
        llama_cpp.llama_model_free(self.handle)

    def tokenize(self, text: str, *, controls: bool = True) -> list[int]:
        text = unicodedata.normalize("NFC", text) if self.metadata(NORMAL_FORM_KEY) == "NFC" else text
        data = text.encode("utf-8", "replace")
        buffer = (llama_cpp.llama_token * (len(data) + 8))()
        count = llama_cpp.llama_tokenize(
            self.vocabulary, data, len(data), buffer, len(buffer), False, controls
        )
        return list(buffer[:count])

    def tokenize_prompt(self, prompt: str) -> list[int]:
        return self.with_bos(self.tokenize(prompt))

    def with_bos(self, tokens: list[int]) -> list[int]:
        """Exactly one where the model wants one, whether or not the template wrote it."""
        if llama_cpp.llama_vocab_get_add_bos(self.vocabulary) and tokens[:1] != [self.bos]:
            return [self.bos, *tokens]
        return tokens

    def piece(self, token: int) -> bytes:
        if token not in self._pieces:
            size = -llama_cpp.llama_token_to_piece(
                self.vocabulary, llama_cpp.llama_token(token), None, 0, 0, True
            )
            buffer = ctypes.create_string_buffer(size)
            llama_cpp.llama_token_to_piece(
                self.vocabulary, llama_cpp.llama_token(token), buffer, size, 0, True
            )
            self._pieces[token] = buffer.raw
        return self._pieces[token]

    def spelling(self, piece: bytes) -> list[int]:
        """The tokens that are written so."""
        return self._by_piece.get(piece, [])

    @cached_property
    def _by_piece(self) -> dict[bytes, list[int]]:
        tokens: dict[bytes, list[int]] = {}
        for token in range(self.vocabulary_size):
            tokens.setdefault(self.piece(token), []).append(token)
        return tokens

    def grammar(self, decoding: Decoding) -> Grammar:
        return Grammar(decoding, self._grammar_tokenizer)

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        from llguidance.llamacpp import lltokenizer_from_vocab

        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # one for each token
            return lltokenizer_from_vocab(self.vocabulary, eos_token=self.end_tokens or None)

    @cached_property
    def end_tokens(self) -> list[int]:
        return list(filter(self.ends_reply, range(self.vocabulary_size)))

    def ends_reply(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self.vocabulary, token))

    def metadata(self, key: str) -> str | None:
        size = llama_cpp.llama_model_meta_val_str(self.handle, key.encode(), None, 0)
        if size < 0:
            return None
        buffer = ctypes.create_string_buffer(size + 1)
        llama_cpp.llama_model_meta_val_str(self.handle, key.encode(), buffer, size + 1)
        return buffer.value.decode("utf-8", "replace")

    @property
    def parameters(self) -> int:
        return int(llama_cpp.llama_model_n_params(self.handle))

    @property
    def context_limit(self) -> int:
        return int(llama_cpp.llama_model_n_ctx_train(self.handle))

    @property
    def short_context(self) -> int | None:
        """A LongRoPE model gets other position factors once its whole cache is larger than this."""
        architecture = self.metadata("general.architecture") or ""
        length = self.metadata(f"{architecture}.rope.scaling.original_context_length")
        return int(length) if length and architecture.startswith(("phi", "minicpm")) else None

    def limit_at(self, tokens: int) -> int:
        """How far a sequence of this length can grow, with the same position factors."""
        return (
            self.short_context if self.short_context and tokens <= self.short_context else self.context_limit
        )

    @property
    def is_recurrent(self) -> bool:
        return bool(
            llama_cpp.llama_model_is_recurrent(self.handle) or llama_cpp.llama_model_is_hybrid(self.handle)
        )

    @property
    def cache_bytes_per_token(self) -> int:
        """Keys and values of every layer, at 16 bits."""
        heads = max(1, llama_cpp.llama_model_n_head(self.handle))
        key_heads = llama_cpp.llama_model_n_head_kv(self.handle) or heads
        usual = llama_cpp.llama_model_n_embd(self.handle) // heads
        section = f"{self.metadata('general.architecture')}.attention"
        width = sum(int(self.metadata(f"{section}.{part}_length") or usual) for part in ("key", "value"))
        return int(2 * llama_cpp.llama_model_n_layer(self.handle) * key_heads * width)

    def free_memory(self) -> int:
        """Bytes left beside the weights: on the GPU, or else in RAM up to a SLURM job's allowance."""
        if self.on_gpu and (free := free_gpu_memory()):
            return free
        available = psutil.virtual_memory().available
        allowance = int(os.environ.get("SLURM_MEM_PER_NODE", 0)) * 2**20
        return int(min(available, allowance or available) - llama_cpp.llama_model_size(self.handle))
