"""Whether an existing interval fits a local sample (CLSI EP28)."""

from typing import Any

import numpy as np
from scipy import special

from twinfer.kinds.reference_interval.ranks import tail_bounds
from twinfer.kinds.reference_interval.settings import SMALLEST_SAMPLE, Existing, Settings


def verify(
    values: np.ndarray, censored: np.ndarray, existing: Existing, coverage: float
) -> dict[str, Any]:
    """The values come in the file's order. Where `censored`, one is only known to be lower.

    Of two sets of 20, the second is judged alone if the first called for it.
    """
    lower = -np.inf if existing.lower is None else existing.lower
    upper = np.inf if existing.upper is None else existing.upper
    below = np.where(censored, values <= lower, values < lower)
    above = ~censored & (values > upper)
    # A concentration cannot be under a limit of 0.
    unknown = censored & ~below & ((lower > 0) | (values > upper))
    sides = np.array([below, above, unknown])
    first = _judge(sides[:, :SMALLEST_SAMPLE], coverage, last=existing.second_set)
    # A file sorted by value no longer shows who was tested first.
    in_turn = len(values) == 2 * SMALLEST_SAMPLE and np.ptp(np.sign(np.diff(values))) == 2
    if in_turn and first["verdict"] == "repeat":
        second = _judge(sides[:, SMALLEST_SAMPLE:], coverage, last=True)
        return second | {"outside_first_set": first["below"] + first["above"]}
    return _judge(sides, coverage, last=existing.second_set) | {"outside_first_set": np.nan}


def _judge(sides: np.ndarray, coverage: float, *, last: bool) -> dict[str, Any]:
    """Up to 2 of 20 may be outside. 3 or 4 call for 20 more, unless this set is the last."""
    n, (below, above, unknown) = sides.shape[1], sides.sum(axis=1).tolist()
    p_values = special.bdtrc(np.arange(-1, n), n, 1 - coverage)
    # In a large sample the test rejects before twice the expected share is reached.
    allowed = min(int(2 * (1 - coverage) * n + 1e-9), int((p_values >= 0.01).sum()) - 1)

    def verdict(outside: int) -> str:
        if p_values[outside] < 0.01:
            return "rejected"
        if n < SMALLEST_SAMPLE:
            return "too_few"
        return "verified" if outside <= allowed else "rejected" if last else "repeat"

    at_best, at_worst = verdict(below + above), verdict(below + above + unknown)
    return {
        "n": n,
        "below": below,
        "above": above,
        "unknown": unknown,
        "allowed": allowed,
        "p_value": p_values[below + above],
        "verdict": at_best if at_best == at_worst else "undetermined",
    }


def too_wide(ordered: np.ndarray, fences: np.ndarray, settings: Settings) -> str:
    """Which existing limits lie beyond both the fence and the local limit's outer bound."""
    if len(ordered) < settings.fewest_for_tail:
        return ""
    (lower, upper), fences = settings.existing, np.where(np.isinf(fences), np.nan, fences)
    lowest = np.fmin(tail_bounds(ordered, settings.tail, settings)[0], fences[0])
    highest = np.fmax(tail_bounds(ordered, 1 - settings.tail, settings)[1], fences[1])
    # A lower limit of 0 is a custom.
    low, high = bool(lower) and lower < lowest, upper is not None and upper > highest
    return "both" if low and high else "lower" if low else "upper" if high else ""
