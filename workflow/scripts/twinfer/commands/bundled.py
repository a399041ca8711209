"""Where the Snakefile, the profiles and the examples are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# The wheel carries them inside the package; a checkout has them at the top.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[2]
