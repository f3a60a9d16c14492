"""Reading one layer's input for every token of a forward pass."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from confscreen.core.hidden_states import Vector, state_layer
from confscreen.inference.llama.library import libggml, llama_cpp
from confscreen.inference.llama.model import LlamaModel

# llama.cpp copies out a layer's input by itself in these, and aborts when asked to in most others.
BUILT_IN = frozenset({"llama", "qwen3", "qwen3moe", "qwen3vl", "gpt-oss", "granite", "gemma4"})

_Pointer, _Size = ctypes.c_void_p, ctypes.c_size_t
# These two keep the interpreter's lock, since releasing it would cost more than they do.
_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, _Pointer)(("ggml_get_name", libggml))
_bytes_of = ctypes.PYFUNCTYPE(_Size, _Pointer)(("ggml_nbytes", libggml))
_copy_out = ctypes.CFUNCTYPE(None, _Pointer, _Pointer, _Size, _Size)(("ggml_backend_tensor_get", libggml))


class Untapped:
    """A context's forward passes, with no states read."""

    def prepare(self, params: llama_cpp.llama_context_params) -> None:
        pass

    def attach(self, context: llama_cpp.llama_context_p) -> None:
        self._context = context

    def decode(self, batch: llama_cpp.llama_batch) -> int:
        return int(llama_cpp.llama_decode(self._context, batch))

    def rows(self, tokens: int) -> Vector | None:
        """One for each token of the last pass. They are valid until the next."""
        return None

    def close(self) -> None:
        pass


class BuiltInTap(Untapped):
    def __init__(self, layer: int, width: int) -> None:
        self._layer, self._width = layer, width

    def attach(self, context: llama_cpp.llama_context_p) -> None:
        super().attach(context)
        llama_cpp.llama_set_embeddings_layer_inp(context, self._layer, True)

    def rows(self, tokens: int) -> Vector | None:
        inputs = llama_cpp.llama_get_embeddings_layer_inp(self._context, self._layer)
        return np.ctypeslib.as_array(inputs, (tokens, self._width))


class GraphTap(Untapped):
    """Watches every node of the graph for the output of the layer before."""

    def __init__(self, layer: int, width: int) -> None:
        self._name, self._width = f"l_out-{layer - 1}".encode(), width
        self._seen = np.empty(0, np.float32)
        self._callback = llama_cpp.ggml_backend_sched_eval_callback(self._watch)
        # In the main thread, Ctrl-C would be raised inside the callback, where ctypes discards it.
        self._thread = ThreadPoolExecutor(1)

    def prepare(self, params: llama_cpp.llama_context_params) -> None:
        params.cb_eval = self._callback

    def decode(self, batch: llama_cpp.llama_batch) -> int:
        self._seen = np.empty(0, np.float32)
        return self._thread.submit(super().decode, batch).result()

    def rows(self, tokens: int) -> Vector | None:
        return self._seen.reshape(tokens, -1) if self._seen.size == tokens * self._width else None

    def close(self) -> None:
        self._thread.shutdown()

    def _watch(self, tensor: int, asking: bool, _user_data: int) -> bool:
        if asking:
            return bool(_name_of(tensor) == self._name)
        self._seen = np.empty(_bytes_of(tensor) // 4, np.float32)
        _copy_out(tensor, self._seen.ctypes.data, 0, self._seen.nbytes)
        return True


def tap_for(model: LlamaModel) -> Untapped:
    tap = BuiltInTap if model.metadata("general.architecture") in BUILT_IN else GraphTap
    layers, width = llama_cpp.llama_model_n_layer(model.handle), llama_cpp.llama_model_n_embd(model.handle)
    return tap(state_layer(layers), width)
