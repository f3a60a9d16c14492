import pytest

from confscreen.inference.llama.context import LlamaContext


@pytest.fixture
def passes(monkeypatch):
    """The feeds of each forward pass."""
    passes, decode = [], LlamaContext.decode
    monkeypatch.setattr(
        LlamaContext, "decode", lambda self, feeds: passes.append(feeds) or decode(self, feeds)
    )
    return passes
