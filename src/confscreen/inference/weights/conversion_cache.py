"""The cache of converted models: which GGUF is current, and what its replies are known by.

A GGUF's name is stamped with the converter's code, so any edit to that makes it again. Its identity, which
is part of every reply's key, changes only with its source files, its quantisation and its mends.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from confscreen.core.code_hash import files_behind
from confscreen.core.files import sha256
from confscreen.core.json_and_csv import read_record, write_record
from confscreen.core.replies import digest
from confscreen.inference.weights.architectures import refusals_of
from confscreen.inference.weights.tokenizer import read_tokenizer, tokenizer_mends

CONVERTER = Path(__file__).with_name("convert.py")


@dataclass(frozen=True)
class Conversion:
    """Kept beside a converted GGUF."""

    identity: str
    mends: tuple[str, ...] = ()
    commit: str | None = None  # on the Hub


@cache
def converter_stamp() -> str:
    own = {file for file in files_behind(CONVERTER) if file.parent == CONVERTER.resolve().parent}
    return digest(sorted(map(sha256, {CONVERTER.resolve(), *own})))[:8]


def mends_of(folder: Path, name: str) -> tuple[str, ...]:
    """A few words for each way in which this model computes something else than under the first converter.

    An edit to the converter that changes what some models compute must add words here, for just those models.
    """
    with refusals_of(name):
        return tuple(tokenizer_mends(read_tokenizer(folder)))


def current_conversion(stem: Path) -> Path:
    """`stem` stands for one source at one quantisation."""
    return stem.with_name(f"{stem.name}-{converter_stamp()}.gguf")


def outdated_conversions(stem: Path) -> list[Path]:
    """Those of other converters, the newest first. The first converter left no stamp."""
    found = {
        file for stamp in ("", "-" + "[0-9a-f]" * 8) for file in stem.parent.glob(f"{stem.name}{stamp}.gguf")
    }
    ours = [
        file for file in found - {current_conversion(stem)} if any(map(Path.is_file, _origin_files(file)))
    ]
    return sorted(ours, key=lambda file: -file.stat().st_mtime)


def origin_of(converted: Path) -> Conversion:
    record, bare_identity = _origin_files(converted)
    return read_record(Conversion, record) if record.is_file() else Conversion(bare_identity.read_text())


def add_conversion(stem: Path, folder: Path, quantization: str, name: str, commit: str | None) -> None:
    from confscreen.inference.weights.convert import convert

    patterns = ("model*.safetensors", "config.json", "tokenizer.json")
    target, mends = current_conversion(stem), mends_of(folder, name)
    files = sorted(file for pattern in patterns for file in folder.glob(pattern))
    identity = digest([*map(sha256, files), quantization, *mends])
    write_record(Conversion(identity, mends, commit), _origin_files(target)[0])
    convert(folder, target, quantization, name)
    for outdated in outdated_conversions(stem):
        for file in (outdated, *_origin_files(outdated)):
            file.unlink(missing_ok=True)


def _origin_files(converted: Path) -> tuple[Path, Path]:
    """The record, and the file in which the first converter kept the identity alone."""
    return converted.with_suffix(".json"), converted.with_suffix(".source")
