"""Classical and Bayesian statistics side by side, from a table to a report."""

import importlib
from collections.abc import Callable
from typing import Any

from twinfer.errors import UserError

__version__ = "0.1.0"
__all__ = ["SNAKEFILE", "UserError", "analyse"]

analyse: Callable[..., Any]
SNAKEFILE: str
"""For `include:` in a Snakefile of your own."""


def __getattr__(name: str) -> Any:
    # Imported on first use, so that parsing the Snakefile does not load pandas.
    if name == "analyse":
        return importlib.import_module("twinfer.api").analyse
    if name == "SNAKEFILE":
        bundled = importlib.import_module("twinfer.commands.bundled").BUNDLED
        return str(bundled / "workflow/include.smk")
    raise AttributeError(f"module 'twinfer' has no attribute {name!r}")
