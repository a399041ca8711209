"""Values that are very large, very small, or far from all the others."""

import numpy as np


def binary_unit(values: np.ndarray) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares finite."""
    return float(np.ldexp(1.0, np.frexp(np.abs(values).max())[1] - 1))


def isolated(distances: np.ndarray, ratio: float) -> np.ndarray:
    """Which of the furthest tenth are `ratio` times as far out as any of the others.

    A long tail puts sound values beyond any fence, but seldom leaves such a gap.
    """
    furthest = -np.sort(-distances)[: 2 + len(distances) // 10]
    inside = furthest[1:][(furthest[:-1] > ratio * furthest[1:]) & (furthest[1:] > 0)]
    return distances > inside.min(initial=np.inf)
