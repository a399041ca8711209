"""A key in as few rows as its room allows."""

import math

import numpy as np
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from twinfer.plotting.canvas import Key, Sheet
from twinfer.plotting.text import small, text_width, wrap


def fit_key(figure: Sheet, title: str, entries: Key, room: float) -> Legend:
    handles = list(entries.values())
    lines = any(isinstance(one, Line2D) and one.get_linestyle() != "None" for one in handles)
    length, space = 2 if lines else 0.9, 1.2
    symbol = (length + 0.4) * small()
    texts = [wrap(text, room - symbol, small()) for text in entries]
    widths = np.array([symbol + text_width(text, small()) for text in texts])

    def fits(columns: int) -> bool:
        needed = sum(widths[first::columns].max() for first in range(columns))
        return needed + (columns - 1) * space * small() <= room

    fitting = [n for n in range(1, len(texts) + 1) if fits(n)] or [1]
    columns = min(fitting, key=lambda n: math.ceil(len(texts) / n))
    # matplotlib fills columns, and readers read rows.
    order = sorted(range(len(texts)), key=lambda index: index % columns)
    key = figure.legend(
        [handles[index] for index in order],
        # matplotlib would drop a label that starts with an underscore.
        ["-"] * len(texts),
        title=wrap(title, room, small()),
        ncols=columns,
        loc="upper center",
        handlelength=length,
        columnspacing=space,
    )
    for entry, index in zip(key.get_texts(), order, strict=True):
        entry.set_text(texts[index])
    key.get_title().set_multialignment("center")
    return key
