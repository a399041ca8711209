"""Whether the values' shape threatens an interval for the difference of means."""

import numpy as np

from twinfer.kinds.two_groups.facts import Shape
from twinfer.kinds.two_groups.samples import Samples

_KEPT_LINES = 8


def describe_shape(samples: Samples, std_error: float) -> Shape:
    quartiles = np.array([np.quantile(values, [0.25, 0.75]) for values in samples.independent])
    spans = np.diff(quartiles)
    # A small group's own quartiles are often close by chance, so the wider range sets the fences.
    reach = 3 * spans.max() or np.inf
    moments, pulls, far = [], [], []
    for values, (q1, q3) in zip(samples.independent, quartiles, strict=True):
        centred = (values - values.mean()) / std_error
        far.append((values < q1 - reach) | (values > q3 + reach))
        # The third moment of a mean is that of one value over n squared.
        moments.append((centred * centred * centred).mean() / len(values) ** 2)
        pulls.append(centred[~far[-1]].mean())
    signs = [1] if samples.paired else [-1, 1]
    lines = np.union1d(samples.lines[0][far[0]], samples.lines[1][far[-1]])
    return Shape(
        skewness=float(np.dot(signs, moments)),
        all_positive=all(values.min() > 0 for values in samples.groups),
        quartiles_meet=not spans.all(),
        far_out=int(sum(map(np.sum, far))),
        far_out_lines=lines[:_KEPT_LINES].tolist(),
        more_lines=len(lines) > _KEPT_LINES,
        pull=abs(float(np.dot(signs, pulls))),
    )
