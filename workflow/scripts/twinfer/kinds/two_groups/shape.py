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
    for sign, values, lines in parts:
        centred = (values - values.mean()) / difference.std_error
        # The third moment of a mean is that of one value over n squared.
        skewness += sign * (centred * centred * centred).mean() / len(values) ** 2
        far = _far_out(centred)
        pull -= sign * centred[~far].mean()
        far_out += int(far.sum())
        far_lines.update(lines[far].ravel().tolist())
    return {
        "skewness_of_estimate": float(skewness),
        "far_out": far_out,
        "more_lines": len(far_lines) > _SHOWN_LINES,
        "far_out_lines": sorted(far_lines)[:_SHOWN_LINES],
        "pull_in_standard_errors": float(pull),
        "sds": [float(values.std(ddof=1)) for values in (samples.reference, samples.other)],
        "all_positive": bool(min(samples.reference.min(), samples.other.min()) > 0),
    }


def _far_out(values: np.ndarray) -> np.ndarray:
    """Tukey's outer fences. Where ties close the quartiles up, the distinct values set them."""
    q1, q3 = np.quantile(values, [0.25, 0.75])
    if q1 == q3:
        distinct = np.unique(values)
        q1, q3 = np.quantile(
            distinct, [0.25, 0.75], method="lower" if len(distinct) > 2 else "linear"
        )
    return (q3 > q1) & (np.abs(values - (q1 + q3) / 2) > 3.5 * (q3 - q1))
