"""What docs/architecture.md promises of the code's shape."""

import ast

from confscreen.core.code_hash import PACKAGE
from confscreen.signals.registry import definitions

MODULES = [path for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]


def test_only_its_definition_spells_a_signals_name():
    names = {definition.name for definition in definitions()} - {
        "logprob"
    }  # also a scale and a server's field
    spelt = {
        path.name
        for path in MODULES
        if path.parent.name != "signals"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in names
    }
    assert spelt == {"trials_migration.py"}
