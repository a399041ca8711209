"""The width and outline of a line of text, as shares of its size.

matplotlib loads each glyph again whenever it meets it. Here each is loaded once, for the scripts
in which characters simply follow each other.
"""

import itertools
import re
from functools import cache, lru_cache

import numpy as np
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.ft2font import FT2Font, Kerning, LoadFlags
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

# Latin, Greek, Cyrillic, punctuation and common symbols, all of which DejaVu Sans has.
_SIMPLE = re.compile("[ -~\xa0-¬®-ſΑ-ΡΣ-ωЀ-џ‐-…⁰⁴-₎∀-⋿]*")
_SIZE = 100


@cache
def _font(bold: bool) -> FT2Font:
    font = FT2Font(findfont("DejaVu Sans" + ":bold" * bold))
    font.set_size(_SIZE, 72)
    return font


@cache
def _glyph(character: str, bold: bool) -> tuple[float, np.ndarray, np.ndarray]:
    """Its advance, and its outline's vertices and codes."""
    glyph = _font(bold).load_char(ord(character), LoadFlags.NO_HINTING)
    vertices, codes = _font(bold).get_path()
    return glyph.linearHoriAdvance / 2**16 / _SIZE, vertices / _SIZE, codes


@cache
def _kerning(first: str, second: str, bold: bool) -> float:
    font = _font(bold)
    left, right = font.get_char_index(ord(first)), font.get_char_index(ord(second))
    return font.get_kerning(left, right, Kerning.UNSCALED) / font.units_per_EM


def _starts(line: str, bold: bool) -> list[float]:
    """Where each character starts, and where the last ends."""
    pairs = itertools.pairwise(f"{line} ")
    steps = (_glyph(one, bold)[0] + _kerning(one, after, bold) for one, after in pairs)
    return list(itertools.accumulate(steps, initial=0))


@lru_cache(10_000)
def shaped_width(line: str, bold: bool) -> float:
    if _SIMPLE.fullmatch(line):
        return _starts(line, bold)[-1]
    font = FontProperties(size=_SIZE, weight="bold" if bold else "normal")
    with_it, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{line}|", "||")
    )
    return (with_it - without) / _SIZE


def outline(line: str, bold: bool) -> Path | None:
    """None if the line is blank, or needs shaping or another font."""
    if not (line.strip() and _SIMPLE.fullmatch(line)):
        return None
    _, vertices, codes = zip(*(_glyph(character, bold) for character in line), strict=True)
    placed = np.concatenate(vertices)
    placed[:, 0] += np.repeat(_starts(line, bold)[:-1], [*map(len, codes)])
    return Path(placed, np.concatenate(codes))
