"""The code and libraries that a step runs, found without importing them."""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

_SOURCE = Path(__file__).parents[2]
# A pattern, because parsing every module would double the time of a run with nothing to do.
_IMPORT = re.compile(rb"\n *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))")
_DISTRIBUTIONS = {"docx": "python_docx", "PIL": "pillow", "yaml": "pyyaml"}
# Libraries that decide the bytes of a result through another library.
_BUILT_ON = {
    "emcee": ("numpy",),
    "h5netcdf": ("h5py", "numpy"),
    "matplotlib": ("fonttools", "noto_cjk_sans_jp_regular", "numpy"),
    "pandas": ("numpy", "pyarrow"),
    "scipy": ("numpy",),
    "statsmodels": ("scipy", "pandas", "numpy"),
}


@cache
def fingerprint(modules: tuple[str, ...]) -> dict[str, Any]:
    """A digest of these modules and all that they import, and the versions of their libraries."""
    reached: set[str] = set()
    waiting = set(modules)
    while waiting:
        reached |= waiting
        waiting = {name for module in waiting for name in _read(module)[1]} - reached
    packages = {name.partition(".")[0] for name in reached} - {"twinfer", *sys.stdlib_module_names}
    libraries = {_DISTRIBUTIONS.get(package, package) for package in packages}
    libraries |= {base for library in libraries for base in _BUILT_ON.get(library, ())}
    code = hashlib.sha256(b"".join(_read(module)[0] for module in sorted(reached)))
    versions = {library: version(library) for library in sorted(libraries)}
    return {
        "code": code.hexdigest()[:20],
        "libraries": {"python": "{}.{}".format(*sys.version_info), **versions},
    }


def version(library: str) -> str:
    return _installed().get(library) or metadata.version(library)


@cache
def _installed() -> dict[str, str]:
    """Versions from the names of `.dist-info` folders, which is far quicker than reading them."""
    folders = (found for place in reversed(sys.path) for found in Path(place).glob("*.dist-info"))
    parts = (folder.stem.partition("-") for folder in folders)
    return {name.lower(): number for name, _, number in parts}


@cache
def _files(package: str) -> dict[str, list[Path]]:
    """A package's modules, each with the files of its name: `page.py`, `page.css`."""
    found: dict[str, list[Path]] = {}
    for path in sorted((_SOURCE / package.replace(".", "/")).iterdir()):
        if path.suffix in (".py", ".html", ".css"):
            found.setdefault(path.stem, []).append(path)
        elif not path.suffix and (path / "__init__.py").exists():
            found[path.name] = [path / "__init__.py"]
    return found


def _sources(module: str) -> list[Path]:
    package, _, name = module.rpartition(".")
    if not package:
        return [_SOURCE / "twinfer/__init__.py"] if name == "twinfer" else []
    inside = _sources(package)
    return _files(package).get(name, []) if inside and inside[0].name == "__init__.py" else []


@cache
def _read(module: str) -> tuple[bytes, frozenset[str]]:
    texts = {path.suffix: path.read_bytes() for path in _sources(module)}
    if not texts:
        return b"", frozenset()
    parent = module.rpartition(".")[0] or module
    digest = hashlib.sha256(b"".join(texts.values())).digest()
    return digest, frozenset([parent, *imports(texts[".py"])])


def imports(source: bytes) -> Iterator[str]:
    for whole, package, names in _IMPORT.findall(b"\n" + source):
        yield (module := (whole or package).decode())
        if module.startswith("twinfer"):
            yield from (f"{module}.{name}" for name in re.findall(r"\b[a-z_]\w*", names.decode()))
