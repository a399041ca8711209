"""Imports run one way, and only through libraries' public names."""

import ast
import re
import subprocess
import sys

import pytest

from studies import ROOT

PACKAGE = ROOT / "workflow/scripts/twinfer"
# Each may import its own layer and those after it.
LAYERS = [
    {"cli", "commands", "pipeline", "api", "notebook", "__main__", "__init__"},
    {"config", "draft"},
    {"outcomes"},
    {"tables", "prepare"},
    {"compute", "kinds"},
    {"report"},
    {"present"},
    {"plotting"},
    {"regression"},
    {"formula"},
    {"bayes"},
    {"resampling"},
    {"stats"},
]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def defined(tree):
    """The names that a module's own classes give to methods and attributes."""
    nodes = list(ast.walk(tree))
    stored = (n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store))
    names = {getattr(node, "attr", None) or getattr(node, "id", None) for node in stored}
    return names | {node.name for node in nodes if isinstance(node, ast.FunctionDef)}


def layer(name):
    top = name.partition(".")[0]
    return next((at for at, names in enumerate(LAYERS) if top in names), len(LAYERS))


def own_imports(tree):
    return (name.removeprefix("twinfer.") for name in imported(tree) if name.startswith("twinfer."))


def test_imports_run_one_way():
    """Blocks of settings are the exception: each layer is given its own."""
    upward = [
        (module, name)
        for module, tree in MODULES.items()
        for name in own_imports(tree)
        if layer(name) < layer(module) and not name.startswith("config.")
    ]
    assert upward == []


def test_kinds_do_not_import_each_other():
    crossing = [
        (module, name)
        for module, tree in MODULES.items()
        for name in own_imports(tree)
        if module.startswith("kinds.") and name.startswith("kinds.")
        if name.split(".")[1] != module.split(".")[1]
    ]
    assert crossing == []


@pytest.mark.parametrize("role", ["settings", "classical", "wording", "figures"])
def test_every_kind_has_each_role_under_one_name(role):
    kinds = {name.split(".")[1] for name in MODULES if re.match(r"kinds\.\w+\.", name)}
    assert {kind for kind in kinds if f"kinds.{kind}.{role}" not in MODULES} == set()


def test_nothing_private_is_imported_or_reached():
    # Named tuples and `os._exit` are public, despite their underscores.
    private = re.compile(r"_(?!_|(replace|asdict|fields|exit)$)")
    found = [
        (module, name)
        for module, tree in MODULES.items()
        for name in imported(tree)
        if any(map(private.match, name.split(".")))
    ]
    found += [
        (module, ast.unparse(node))
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and private.match(node.attr)
        if node.attr not in defined(tree)
    ]
    assert found == []


def test_drawing_wording_and_the_report_load_no_numerical_library():
    roles = [name for name in MODULES if re.search(r"\.(figures|wording|report)$", name)]
    script = f"import sys, {', '.join(f'twinfer.{name}' for name in roles)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"scipy.special", "scipy.linalg", "statsmodels", "emcee"} & set(loaded) == set()
