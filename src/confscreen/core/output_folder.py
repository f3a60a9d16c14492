"""Writing into a folder that may hold a user's files. Only what we wrote, and nobody changed, is replaced."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from confscreen.core.files import sha256, write_text
from confscreen.errors import UserError

MANIFEST = ".confscreen-files.json"
Hashes = dict[str, list[str]]  # by file, the contents that we may have left there


@contextmanager
def sharing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. Its files then take the place of our earlier ones in `folder`, or none does."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".confscreen-") as name:
        draft = Path(name)
        yield draft
        new = {str(f.relative_to(draft)): [sha256(f)] for f in sorted(draft.rglob("*")) if f.is_file()}
        old = still_ours(folder)
        for file in new.keys() - old.keys():
            _check_free(folder, file)
        # If the moves are cut short, either version of a file is still known as ours.
        write_text(folder / MANIFEST, json.dumps({f: old.get(f, []) + new.get(f, []) for f in old | new}))
        for file in new:
            (folder / file).parent.mkdir(exist_ok=True)
            (draft / file).replace(folder / file)
        for file in old.keys() - new.keys():
            (folder / file).unlink()
        write_text(folder / MANIFEST, json.dumps(new))


def still_ours(folder: Path) -> Hashes:
    manifest = folder / MANIFEST
    try:
        listed = TypeAdapter(Hashes).validate_json(manifest.read_bytes()) if manifest.exists() else {}
    except ValidationError:
        raise _in_the_way(manifest) from None
    return {
        file: hashes
        for file, hashes in listed.items()
        if (path := folder / file).resolve().is_relative_to(folder.resolve())
        and path.is_file()
        and not path.is_symlink()
        and sha256(path) in hashes
    }


def _check_free(folder: Path, file: str) -> None:
    path = folder / file
    if path.exists() or path.is_symlink():
        raise _in_the_way(path)
    if path.parent != folder and (path.parent.is_symlink() or path.parent.is_file()):
        raise _in_the_way(path.parent)


def _in_the_way(path: Path) -> UserError:
    return UserError(
        f"{path} would be overwritten, and is not as confscreen left it. Move it, or choose another folder."
    )
