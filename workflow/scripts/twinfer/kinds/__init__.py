"""The kinds of analysis. Each is a folder here; `docs/adding-a-kind.md` gives the contract."""

import importlib
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Literal

from twinfer.config.analysis import AnalysisSettings

Part = Literal[
    "settings", "refusals", "classical", "posterior", "phrases", "figures", "wording", "outcomes"
]


@cache
def names() -> list[str]:
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/settings.py"))


@cache
def has(kind: str, part: Part) -> bool:
    return (Path(__file__).parent / kind / f"{part}.py").exists()


def module_name(kind: str, part: Part) -> str:
    return f"twinfer.kinds.{kind}.{part}"


def load(kind: str, part: Part) -> ModuleType:
    """Import one part of a kind, so that no step pays for the imports of another."""
    return importlib.import_module(module_name(kind, part))


def settings_class(kind: str) -> type[AnalysisSettings]:
    return load(kind, "settings").Settings
