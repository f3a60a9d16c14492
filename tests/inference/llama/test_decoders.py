import numpy as np
import pytest

from confscreen.inference.llama.decoders import _top


@pytest.mark.parametrize("size", [5, 63, 130, 1_001, 49_152])
@pytest.mark.parametrize(
    "shape", [np.copy, np.sort, np.round, np.zeros_like], ids=lambda shape: shape.__name__
)
def test_the_top_tokens_are_those_of_a_full_sort(size, shape):
    logits = shape(np.random.default_rng(size).normal(size=size)).astype(np.float32)
    assert _top(logits) == sorted(range(size), key=lambda token: (-logits[token], token))[:5]
