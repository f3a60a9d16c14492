import pytest
from gguf import LlamaFileType

from confscreen.inference.llama.repacking import repacking_pays

X86 = "CPU : SSE3 = 1 | AVX = 1 | AVX2 = 1 | FMA = 1 | REPACK = 1 | "


@pytest.mark.parametrize(
    ("name", "features", "expected"),
    [
        ("Q4_K_M", X86, False),
        ("Q3_K_M", X86 + "AVX512 = 1 | AVX512_VNNI = 1 | ", False),
        ("Q4_K_M", X86 + "AMX_INT8 = 1 | ", True),
        ("Q4_K_M", "CPU : NEON = 1 | DOTPROD = 1 | REPACK = 1 | ", True),
        ("Q4_0", X86, True),
    ],
)
def test_only_weights_with_a_faster_tiled_kernel_stay_as_they_are(name, features, expected):
    assert repacking_pays(LlamaFileType[f"MOSTLY_{name}"], features) is expected
