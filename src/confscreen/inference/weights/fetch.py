"""Finding a model's GGUF: on disk, downloaded, or converted into the cache."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from confscreen.config.models import Model
from confscreen.core.files import fingerprint
from confscreen.core.replies import digest
from confscreen.errors import UserError
from confscreen.inference.weights.architectures import read_network, refusals_of
from confscreen.inference.weights.conversion_cache import (
    add_conversion,
    current_conversion,
    mends_of,
    origin_of,
    outdated_conversions,
)
from confscreen.inference.weights.tokenizer import read_tokenizer

SPLIT_SUFFIX = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")
SETTINGS_FILES = ["config.json", "tokenizer*.json", "chat_template.jinja"]


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "confscreen"
    return Path(os.environ.get("CONFSCREEN_CACHE") or default)


def gguf_parts(name: str) -> list[str]:
    """All files of a GGUF that may be split, the first part first."""
    split = SPLIT_SUFFIX.search(name)
    if not split:
        return [name]
    return [f"{name[: split.start()]}-{part:05d}-of-{split[1]}.gguf" for part in range(1, int(split[1]) + 1)]


def source_fingerprint(model: Model) -> str:
    """Changes when local weights are replaced, without reading them."""
    if model.path is None:
        return ""
    path = Path(model.path).expanduser()
    files = sorted(path.iterdir()) if path.is_dir() else map(Path, gguf_parts(str(path)))
    return digest([fingerprint(file) for file in files])


def find_gguf(model: Model) -> Path | None:
    """The model's GGUF if it is already on this machine. Nothing is downloaded."""
    if model.hub and model.file:
        from huggingface_hub import try_to_load_from_cache

        with _hub_errors(model.hub):
            parts = [
                try_to_load_from_cache(model.hub, p, revision=model.revision) for p in gguf_parts(model.file)
            ]
        return Path(str(parts[0])) if all(isinstance(part, str) for part in parts) else None
    if model.path and not model.is_converted:
        files = [Path(part).expanduser() for part in gguf_parts(model.path)]
        for file in files:
            if not file.is_file():
                raise UserError(
                    f"There is no file {file}. Correct the model's `path`, or put the file there."
                )
        return files[0]
    return converted if (converted := current_conversion(_converted_stem(model))).is_file() else None


def equivalent_gguf(model: Model) -> Path | None:
    """An outdated conversion with the identity that the next one will have. For planning only."""
    earlier = outdated_conversions(_converted_stem(model)) if model.is_converted else []
    if not earlier:
        return None
    folder = _cached_snapshot(model, origin_of(earlier[0]).commit) if model.hub else _local_folder(model)
    if not folder or not (folder / "tokenizer.json").is_file():
        return None
    return earlier[0] if origin_of(earlier[0]).mends == mends_of(folder, _name(model)) else None


def fetch_gguf(model: Model) -> Path:
    if found := find_gguf(model):
        return found
    if model.hub and model.file:
        return [_download(model.hub, part, model.revision) for part in gguf_parts(model.file)][0]  # noqa: RUF015

    from filelock import FileLock

    stem = _converted_stem(model)
    stem.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{stem}.lock"):
        if not current_conversion(stem).is_file():
            if model.hub:
                folder = _download_safetensors(model.hub, _converted_commit(model) or model.revision)
            else:
                folder = _local_folder(model)
            add_conversion(stem, folder, model.quantize, _name(model), folder.name if model.hub else None)
    return current_conversion(stem)


def _name(model: Model) -> str:
    return str(model.hub or model.path)


def _converted_stem(model: Model) -> Path:
    label = re.sub(r"[^\w.-]+", "--", model.hub or "local")
    version = digest([model.hub, model.revision, source_fingerprint(model)])[:12]
    return cache_folder() / "models" / f"{label}-{version}-{model.quantize}"


def _converted_commit(model: Model) -> str | None:
    """The commit that was converted before. A newer one would be another model, with no stored replies."""
    earlier = outdated_conversions(_converted_stem(model))
    if not earlier:
        return None
    if commit := origin_of(earlier[0]).commit:
        return commit
    snapshot = _cached_snapshot(model, None)
    return snapshot.name if snapshot else None


def _cached_snapshot(model: Model, commit: str | None) -> Path | None:
    """A folder of the Hub's cache, which is named by its commit."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(str(model.hub), "config.json", revision=commit or model.revision)
    return Path(config).parent if isinstance(config, str) else None


def _local_folder(model: Model) -> Path:
    folder = Path(str(model.path)).expanduser()
    if not (folder / "config.json").is_file():
        raise UserError(f"{folder} is a folder with no config.json. Set `path` to a GGUF file.")
    with refusals_of(_name(model)):
        read_network(folder)
    return folder


def _download_safetensors(repository: str, revision: str | None) -> Path:
    """What would be refused is refused before its weights are downloaded."""
    from huggingface_hub import snapshot_download

    def snapshot(files: list[str]) -> Path:
        with _hub_errors(repository):
            return Path(snapshot_download(repository, revision=revision, allow_patterns=files))

    with refusals_of(repository):
        read_network(_download(repository, "config.json", revision).parent)
        read_tokenizer(snapshot(SETTINGS_FILES))
    return snapshot([*SETTINGS_FILES, "model*.safetensors"])


def _download(repository: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    with _hub_errors(repository, file):
        return Path(hf_hub_download(repository, file, revision=revision))


@contextmanager
def _hub_errors(repository: str, file: str = "its files") -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise UserError(
            f"{repository} is gated. Accept its terms at https://huggingface.co/{repository}, "
            "then run `hf auth login`."
        ) from error
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError) as error:
        raise UserError(
            f"The Hub has no {repository} at that revision. Check the name, "
            "or run `hf auth login` if it is private."
        ) from error
    except errors.RemoteEntryNotFoundError as error:
        raise UserError(
            f"{repository} has no {file}. For a GGUF repository, set `file` to one of its files."
        ) from error
    except Exception as error:  # the Hub client lets the errors of its several transports through
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        raise UserError(
            f"Could not download {file} from {repository} ({cause}). Check the name, network and disk, "
            "then run again."
        ) from error
