"""When a model is converted again, and when its stored replies are still its own."""

import hashlib
import shutil

import gguf
import pytest
from support.random_models import MODELS, make_model

from confscreen.config.models import Model
from confscreen.core.files import sha256
from confscreen.core.replies import digest
from confscreen.inference.llama.backend import card
from confscreen.inference.llama.gguf_card import local_card
from confscreen.inference.weights import conversion_cache
from confscreen.inference.weights.conversion_cache import mends_of, origin_of
from confscreen.inference.weights.convert import convert
from confscreen.inference.weights.fetch import fetch_gguf, find_gguf

# What each model converts to, by its mends. Stored replies rest on every row: add rows, and edit none.
OUTPUTS = {
    "llama / F16": {(): "4b3b94440a6e"},
    "llama, linear / F16": {(): "ab21d54ed2cf"},
    "llama 3 / F16": {(): "18116a20dafe"},
    "llama 3, new layout / F16": {(): "ecff91b3cad6"},
    "llama, biases / F16": {(): "114f373abfd2"},
    "smollm3 / F16": {("no BOS",): "9141556001ba"},
    "qwen2 / F16": {(): "5274b8921a07"},
    "qwen2, new layout / F16": {(): "5f3b1d912d6d"},
    "qwen3 / F16": {(): "c7e5f8935568"},
    "qwen3, new layout / F16": {(): "e2855ac5bbcd"},
    "mistral / F16": {("a space at the start only",): "68d1c733b214"},
    "mistral nemo / F16": {(): "aa05c0b05f44"},
    "llama / space always / F16": {(): "4b3b94440a6e"},
    "llama / space never / F16": {("no leading space",): "6df7636dd023"},
    "llama / Q8_0": {(): "24b268a3f648"},
}


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFSCREEN_CACHE", str(tmp_path / "cache"))
    make_model(tmp_path / "model")
    return Model(path=str(tmp_path / "model"))


def computation(path):
    """A hash of the tensors, and of all the settings but the file's labels."""
    reader = gguf.GGUFReader(path)
    settings = {
        name: field.contents()
        for name, field in reader.fields.items()
        if name == "general.architecture" or not name.startswith(("GGUF.", "general."))
    }
    tensors = {t.name: [t.shape.tolist(), hashlib.sha256(t.data).hexdigest()] for t in reader.tensors}
    return digest([settings, tensors])[:12]


@pytest.mark.parametrize(
    ("case", "style", "quantization"),
    [
        *((case, None, "F16") for case in MODELS),
        *(("llama", style, "F16") for style in ("space always", "space never")),
        ("llama", None, "Q8_0"),
    ],
)
def test_what_a_model_computes_changes_only_with_its_identity(tmp_path, case, style, quantization):
    make_model(tmp_path, case, style)
    convert(tmp_path, tmp_path / "out.gguf", quantization, case)
    row = " / ".join(filter(None, [case, style, quantization]))
    mends, output = mends_of(tmp_path, case), computation(tmp_path / "out.gguf")
    known = OUTPUTS.get(row, {})
    assert known.get(mends, output) == output, (
        "The output changed. Name the change in `mends_of`, and add a row."
    )
    assert known.get(mends), f"Add to OUTPUTS[{row!r}]: {mends!r}: {output!r}"
    assert list(known.values()).count(output) == 1, (
        "This mend changes nothing here, yet loses stored replies."
    )


@pytest.mark.parametrize(("case", "mends"), [("llama 3", []), ("smollm3", ["no BOS"])])
def test_the_identity_is_the_source_files_the_quantisation_and_the_mends(tmp_path, model, case, mends):
    make_model(tmp_path / "model", case)
    hashes = [
        sha256(tmp_path / "model" / name) for name in ("config.json", "model.safetensors", "tokenizer.json")
    ]
    with fetch_gguf(model).open("ab") as file:
        file.write(b"as if this machine wrote other bytes")
    assert local_card(model, fetch_gguf(model)).weights == digest([*hashes, "Q8_0", *mends])


@pytest.mark.model
def test_smollm2_keeps_the_identity_that_stored_replies_have(tiny_gguf):
    assert origin_of(tiny_gguf).identity == "bcb38132c87112ae2d4f07b7ec828a60e37917a3b5bbab683d5ae1cc9a3b9172"


def test_a_folder_is_converted_once_until_it_changes(tmp_path, model):
    first = fetch_gguf(model)
    written = first.stat().st_mtime_ns
    assert fetch_gguf(model).stat().st_mtime_ns == written
    make_model(tmp_path / "model", rope_theta=5.0)
    assert origin_of(fetch_gguf(model)).identity != origin_of(first).identity


@pytest.mark.parametrize("edited", ["convert.py", "tokenizer.py", "architectures.py"])
def test_an_edit_to_the_converter_converts_again_under_the_same_identity(model, monkeypatch, edited):
    first, before = fetch_gguf(model), card(model, fetch=True)
    foreign = shutil.copy(first, first.with_name(f"{first.stem[:-8]}0123abcd.gguf"))
    monkeypatch.setattr(conversion_cache, "converter_stamp", conversion_cache.converter_stamp.__wrapped__)
    monkeypatch.setattr(
        conversion_cache, "sha256", lambda file: "new" if file.name == edited else sha256(file)
    )
    assert find_gguf(model) is None
    assert card(model, fetch=False) == before  # so `plan` still finds the stored replies
    second = fetch_gguf(model)
    assert sorted(first.parent.glob("*.gguf")) == sorted([second, foreign])
    assert card(model, fetch=True) == before


@pytest.mark.parametrize(("case", "is_mended"), [("llama 3", False), ("smollm3", True)])
def test_a_conversion_without_a_stamp_is_replaced(tmp_path, model, case, is_mended):
    make_model(tmp_path / "model", case)
    stamped = fetch_gguf(model)
    unstamped = stamped.rename(stamped.with_name(f"{stamped.stem[:-9]}.gguf"))
    stamped.with_suffix(".json").unlink()
    unstamped.with_suffix(".source").write_text("earlier identity")
    planned = card(model, fetch=False)
    assert (planned and planned.weights) == (None if is_mended else "earlier identity")
    assert fetch_gguf(model) == stamped
    assert not unstamped.exists()
