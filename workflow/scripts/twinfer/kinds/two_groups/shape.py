"""Whether the values' shape threatens an interval for the difference of means."""

from typing import Any

import numpy as np

from twinfer.kinds.two_groups.samples import Samples
from twinfer.kinds.two_groups.t_tests import Difference

_SHOWN_LINES = 10


def describe_shape(samples: Samples, difference: Difference) -> dict[str, Any]:
    if samples.paired:
        parts = [(1, samples.differences, np.c_[samples.reference_lines, samples.other_lines])]
    else:
        parts = [
            (-1, samples.reference, samples.reference_lines),
            (1, samples.other, samples.other_lines),
        ]
    skewness = pull = 0.0
    far_out, far_lines = 0, set()
    quartiles = np.array([np.quantile(values, [0.25, 0.75]) for _, values, _ in parts])
    spans = np.diff(quartiles).ravel()
    # A small group's own quartiles are often close by chance, so the wider range sets the fences.
    reach = 3 * spans.max() or np.inf
    for (sign, values, lines), (q1, q3) in zip(parts, quartiles, strict=True):
        centred = (values - values.mean()) / difference.std_error
        # The third moment of a mean is that of one value over n squared.
        skewness += sign * (centred * centred * centred).mean() / len(values) ** 2
        far = (values < q1 - reach) | (values > q3 + reach)
        pull -= sign * centred[~far].mean()
        far_out += int(far.sum())
        far_lines.update(lines[far].ravel().tolist())
    return {
        "skewness_of_estimate": float(skewness),
        "far_out": far_out,
        "more_lines": len(far_lines) > _SHOWN_LINES,
        "far_out_lines": sorted(far_lines)[:_SHOWN_LINES],
        "pull_in_standard_errors": float(pull),
        "quartiles_meet": not spans.all(),
        "all_positive": bool(min(samples.reference.min(), samples.other.min()) > 0),
    }
