"""The least that matplotlib does for a figure: one pair of axes, laid out and saved twice."""

import io
import sys

from matplotlib.figure import Figure

for _ in range(int(sys.argv[1])):
    figure = Figure(figsize=(6.7, 3.3), layout="constrained")
    figure.add_subplot()
    for ending in ("svg", "png"):
        figure.savefig(io.BytesIO(), format=ending, dpi=300)
