"""`confscreen init`: a new study folder."""

import shlex
from argparse import Namespace

from confscreen.config.bundled_files import RESOURCES, ROOT
from confscreen.errors import UserError


def execute(options: Namespace) -> int:
    if options.study == "starter":
        config = (ROOT / "config.yaml").read_bytes().replace(b"resources/items.jsonl", b"items.jsonl")
        files = {"config.yaml": config, "items.jsonl": (RESOURCES / "items.jsonl").read_bytes()}
    else:
        files = {"config.yaml": (RESOURCES / "studies" / f"{options.study}.yaml").read_bytes()}
    for name in files:
        if (options.folder / name).exists():
            raise UserError(
                f"{options.folder / name} already exists. Choose another folder, or move it away."
            )
    options.folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (options.folder / name).write_bytes(content)
    print(f"Edit {options.folder / 'config.yaml'}, then: confscreen run {shlex.quote(str(options.folder))}")
    return 0
