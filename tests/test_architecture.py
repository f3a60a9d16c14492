"""What docs/architecture.md promises of the code's shape."""

import ast
import tomllib
from itertools import chain

from packaging.requirements import Requirement
from support.studies import ROOT

from confscreen.core.code_hash import PACKAGE
from confscreen.signals.registry import definitions

MODULES = [path for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]


def test_only_its_definition_spells_a_signals_name():
    # These also name a scale, a server's field and a figure.
    names = {definition.name for definition in definitions()} - {"logprob", "trace_length"}
    spelt = {
        path.name
        for path in MODULES
        if path.parent.name != "signals"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in names
    }
    assert spelt == {"trials_migration.py"}


def test_every_dependency_has_a_lower_bound():
    """`.ci/lowest` tries them. Without one, pip may keep a release that lacks what is imported."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [names for extra, names in project["optional-dependencies"].items() if extra != "dev"]
    wanted = map(Requirement, chain(project["dependencies"], *extras))
    assert [each.name for each in wanted if not {">=", "=="} & {s.operator for s in each.specifier}] == []
    (zstd,) = (each for each in map(Requirement, project["dependencies"]) if each.name == "backports.zstd")
    assert "0.2" not in zstd.specifier  # it has no `zipfile`
