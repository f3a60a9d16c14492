"""Whether llama.cpp should rearrange a file's weights as it loads them."""

from contextlib import closing
from pathlib import Path

from confscreen.inference.llama.library import llama_cpp
from confscreen.inference.llama.model import LlamaModel

# llama.cpp's numbers for the file types from Q2_K to Q6_K.
K_QUANTS = range(llama_cpp.LLAMA_FTYPE_MOSTLY_Q2_K, llama_cpp.LLAMA_FTYPE_MOSTLY_Q6_K + 1)


def repacking_pays(file_type: int, cpu_features: str) -> bool:
    """With AVX2, K-quants have a tiled kernel that repacking shuts out. Only AMX has a faster one."""
    return not (file_type in K_QUANTS and "AVX2 = 1" in cpu_features and "AMX_INT8 = 1" not in cpu_features)


def should_repack(path: Path) -> bool:
    with closing(LlamaModel(path, vocabulary_only=True)) as model:
        file_type = int(model.metadata("general.file_type") or -1)
    return repacking_pays(file_type, llama_cpp.llama_print_system_info().decode())
