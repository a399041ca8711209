"""The pattern that finds a step's code agrees with Python's own parser."""

import ast
from pathlib import Path

import twinfer
from twinfer.pipeline.fingerprint import imports

SOURCE = Path(twinfer.__file__).parents[1]


def parsed_imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules(names):
    """Libraries by their top name, and those of twinfer's names that are modules."""
    paths = {name: SOURCE / name.replace(".", "/") for name in names if name.startswith("twinfer")}
    own = {
        name for name, path in paths.items() if path.is_dir() or path.with_suffix(".py").exists()
    }
    return own | {name.partition(".")[0] for name in names}


def test_every_module_is_scanned_as_it_is_parsed():
    for path in SOURCE.rglob("twinfer/**/*.py"):
        source = path.read_bytes()
        assert modules({*imports(source)}) == modules({*parsed_imports(source)}), path


def test_imports_in_functions_in_brackets_and_under_other_names_are_found():
    source = b"""import numpy as np
def f():
    from twinfer.pipeline import (
        plan as p,  # why
        store,
    )
    import twinfer.cli
"""
    assert modules({*imports(source)}) == modules({*parsed_imports(source)})
