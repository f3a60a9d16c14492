"""The commands harm neither the user's files nor their terminal."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from confscreen.cli import run  # noqa: F401  # imported while the test may still read every file
from confscreen.cli.main import main
from confscreen.config.bundled_files import RESOURCES
from confscreen.core.output_folder import MANIFEST, sharing
from confscreen.errors import UserError

EXAMPLE = str(RESOURCES / "example_trials.csv")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def files_in(folder):
    return {
        str(p.relative_to(folder)): p.read_bytes()
        for p in folder.rglob("*")
        if p.is_file() and p.name != MANIFEST
    }


def put(folder, *names, text="mine"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def publish(folder, *names, text="ours"):
    with sharing(folder) as draft:
        put(draft, *names, text=text)


def test_out_leaves_a_users_figure_alone_and_refuses_to_replace_their_table(tmp_path, capsys):
    put(tmp_path, "figures/trace_length.pdf", "vrs.tex")
    before = files_in(tmp_path)
    assert main(["screen", EXAMPLE, "--out", str(tmp_path)]) == 2
    assert "vrs.tex would be overwritten" in capsys.readouterr().err
    assert {
        name: data for name, data in files_in(tmp_path).items() if "confscreen-looks" not in name
    } == before
    (tmp_path / "vrs.tex").unlink()
    assert main(["screen", EXAMPLE, "--out", str(tmp_path)]) == 0
    assert (tmp_path / "figures/trace_length.pdf").read_text() == "mine"


@pytest.mark.parametrize("name", ["findings.json", "figures/a.pdf", "figures", MANIFEST])
def test_no_file_of_the_users_is_replaced(tmp_path, name):
    put(tmp_path, name)
    with pytest.raises(UserError, match="would be overwritten"):
        publish(tmp_path, "findings.json", "figures/a.pdf")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_our_own_files_are_replaced_or_removed_unless_the_user_changed_them(tmp_path):
    publish(tmp_path, "kept", "outdated", "edited")
    put(tmp_path, "edited")
    publish(tmp_path, "kept", text="new")
    assert files_in(tmp_path) == {"kept": b"new", "edited": b"mine"}
    put(tmp_path, "kept")
    with pytest.raises(UserError, match="kept would be overwritten"):
        publish(tmp_path, "kept")


@pytest.mark.parametrize("style", ["table", "csv", "json", "markdown", "latex"])
@pytest.mark.parametrize("fault", ["", ",oops"])
def test_escape_codes_in_names_reach_no_output(tmp_path, capsys, style, fault):
    name = "a\x1b[2J\x9b0m\x07\u202eb"
    file = tmp_path / f"{name}.csv"
    file.write_text(f"model,correct,confidence\n{name},1,90\n{name},0,40{fault}\n", encoding="utf-8")
    assert main(["screen", str(file), "--format", style]) == (2 if fault else 0)
    printed = "".join(capsys.readouterr())
    assert "u001b" in printed
    assert not CONTROL.search(printed)


def test_a_read_only_study_is_one_line(capsys):
    folder, user = Path(tempfile.mkdtemp()), os.geteuid()
    put(folder, "config.yaml")
    folder.chmod(0o555)
    os.seteuid(user or 65534)  # root may write anywhere
    try:
        assert main(["run", str(folder)]) == 2
    finally:
        os.seteuid(user)
        folder.chmod(0o755)
        shutil.rmtree(folder)
    assert re.fullmatch(r"Error: Cannot write in .*\n", capsys.readouterr().err)
