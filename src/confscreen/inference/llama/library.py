"""llama.cpp itself: loading the library, its error messages, and its GPUs."""

import ctypes
import logging
import os
from collections import deque
from functools import cache
from pathlib import Path

from confscreen.errors import UserError

# OpenMP threads spin while they wait for each other. With any other load on the cores, the default
# long spin makes decoding many times slower. The setting is read when llama.cpp is loaded.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

try:
    import llama_cpp

    # A wheel has several copies of ggml, each with its own list of devices. This reaches the one in use.
    from llama_cpp.llama_cpp import _lib as libggml
except ImportError as error:
    raise UserError("Local models need llama-cpp-python. In the checkout: pip install '.[llama]'") from error
except RuntimeError as error:  # a library that it links to is missing, such as the GPU's driver
    raise UserError(
        f"llama.cpp cannot start on this machine ({error}). For a cluster, build it with bin/install --cuda."
    ) from error

__all__ = ["free_gpu_memory", "last_error", "libggml", "llama_cpp", "require_gpu", "start_backend"]

GGML_LOG_ERROR = 4
GGML_DEVICE_GPU = 1
LIBRARIES = Path(llama_cpp.__file__).with_name("lib")

log = logging.getLogger(__name__)
_errors: deque[str] = deque(maxlen=8)


def _keep_errors(level: int, text: bytes, _user_data: ctypes.c_void_p) -> None:
    if level == GGML_LOG_ERROR:
        _errors.append(text.decode("utf-8", "replace").strip())
        log.info("llama.cpp: %s", _errors[-1])


_callback = llama_cpp.llama_log_callback(_keep_errors)  # llama.cpp keeps only a pointer to it


@cache
def start_backend() -> None:
    llama_cpp.llama_log_set(_callback, ctypes.c_void_p(0))
    # A build for a cluster has a library for each kind of processor. llama.cpp picks those that fit, but
    # would look for them in the current folder.
    libggml.ggml_backend_reg_count.restype = ctypes.c_size_t
    if not libggml.ggml_backend_reg_count():
        libggml.ggml_backend_load_all_from_path(bytes(LIBRARIES))
    llama_cpp.llama_backend_init()


def require_gpu() -> None:
    start_backend()
    if not llama_cpp.llama_supports_gpu_offload():
        raise UserError(
            f"This job asked for a GPU, but {_why_no_gpu()} To run on the CPU, remove `gpu` and `gpu_model` "
            "from the model's `resources`."
        )


def _why_no_gpu() -> str:
    cuda = LIBRARIES / "libggml-cuda.so"
    if not cuda.exists():
        return "llama.cpp sees none, and was built without CUDA. Build it with bin/install --cuda."
    try:
        ctypes.CDLL(str(cuda))
    except OSError as error:
        return f"CUDA cannot be loaded ({error}). It needs a driver, and the toolkit on LD_LIBRARY_PATH."
    return f"CUDA can use none on this node ({last_error()}). Check `partition`, and the driver's version."


def last_error() -> str:
    """What llama.cpp said first about the call that just failed."""
    message = _errors[0] if _errors else "llama.cpp gave no reason"
    _errors.clear()
    return " ".join(message.split())


def free_gpu_memory() -> int:
    libggml.ggml_backend_dev_count.restype = ctypes.c_size_t
    libggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    devices = [
        ctypes.c_void_p(libggml.ggml_backend_dev_get(ctypes.c_size_t(index)))
        for index in range(libggml.ggml_backend_dev_count())
    ]
    return sum(
        _free_on(device) for device in devices if libggml.ggml_backend_dev_type(device) == GGML_DEVICE_GPU
    )


def _free_on(device: ctypes.c_void_p) -> int:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    libggml.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
    return free.value
