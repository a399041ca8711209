"""The histogram that a mixture of healthy and ill people would give.

Results are positive here, and in units of their median. A point is a row of parameters.
"""

import numpy as np
from scipy import special

# The healthy: the logarithms of their median and of their relative spread, their power,
# and the logarithm of their share.
MEDIAN, SPREAD, POWER, SIZE = range(4)
# For the ill below them, and above: logarithms of how many there are for each healthy person,
# of how far away they lie and of their spread relative to that; and their own power.
ODDS, DISTANCE, SCATTER, SHAPE = (np.array([4, 8]) + offset for offset in range(4))
# The logarithms of the odds of a gross error at either end.
STRAYS = np.array([12, 13])
# Smooth departures of the ill people's log density from that of their family.
RIPPLES = np.arange(14, 24)
PARAMETERS = 24
ABSENT, SHIFTED, APART = range(3)

_NUDGE = 1e-5
_SHIFTS = 2 * np.sinh(np.linspace(0, 4, 33))
_GRID_ENDS, _GRID_SIZE = (-1.2, 3.4), 300
_GRID = 4 * np.sinh(np.linspace(*_GRID_ENDS, _GRID_SIZE))


def _blur() -> np.ndarray:
    """The distribution function of a normal deviate plus a shift from each cell of `_SHIFTS`."""
    gap = _GRID - _SHIFTS[:, None]
    integral = gap * special.ndtr(gap) + np.exp(-(gap**2) / 2) / np.sqrt(2 * np.pi)
    return -np.diff(integral, axis=0) / np.diff(_SHIFTS)[:, None]


_BLUR = -np.diff(_blur(), axis=0, append=0)
"""Takes the shift's distribution function at `_SHIFTS` to the ill people's at `_GRID`."""


def _box_cox(logs: np.ndarray, power: np.ndarray) -> np.ndarray:
    """SciPy's, from logarithms taken once, and several times faster for it."""
    power = np.where(power == 0, 1e-12, power)
    return np.expm1(power * logs) / power


def healthy_value(points: np.ndarray, scores: np.ndarray | float) -> np.ndarray:
    """The results so many SDs from the healthy median, as a row for each point."""
    median, spread, power = (points[..., index, None] for index in (MEDIAN, SPREAD, POWER))
    bent = np.maximum(power * np.exp(spread) * scores, -0.999)
    return np.exp(median + np.log1p(bent) / power)


def healthy_score(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    median, spread, power = (points[..., index, None] for index in (MEDIAN, SPREAD, POWER))
    return _box_cox(np.log(values) - median, power) / np.exp(spread)


def healthy_shares(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    below = special.ndtr(healthy_score(points, edges))
    return np.exp(points[:, SIZE, None]) * np.diff(below, prepend=0, append=1)


def _shifted(points: np.ndarray, scores: np.ndarray, side: int) -> np.ndarray:
    """Healthy people, each moved outwards by an amount that is normal after its own power."""
    distance, scatter, shape = (points[..., at[side], None] for at in (DISTANCE, SCATTER, SHAPE))
    below = special.ndtr(_box_cox(np.log(_SHIFTS[1:]) - distance, shape) / np.exp(scatter))
    table = below.reshape(-1, below.shape[-1]) @ _BLUR
    outwards = np.arcsinh((scores if side else -scores) / 4)
    place = np.interp(outwards, _GRID_ENDS, (0, _GRID_SIZE - 1.000001))
    cell = np.nan_to_num(place).astype(int)
    flat = cell + _GRID_SIZE * np.arange(len(table)).reshape(distance.shape)
    left = table.take(flat)
    inside = left + (place - cell) * (table.take(flat + 1) - left)
    return inside if side else 1 - inside


def _apart(points: np.ndarray, edges: np.ndarray, side: int) -> np.ndarray:
    """A population of its own, normal after its own power and cut off at zero."""
    distance, scatter, shape = (points[..., at[side], None] for at in (DISTANCE, SCATTER, SHAPE))
    median = points[..., MEDIAN, None]
    limit = np.log(healthy_value(points, 4 * side - 2)) - median
    centre = _box_cox(limit, shape) / 2 * np.exp(distance)
    spread = np.abs(centre) * np.exp(scatter)
    above = special.ndtr((centre - _box_cox(np.log(edges) - median, shape)) / spread)
    return 1 - above / special.ndtr((centre + 1 / np.maximum(shape, 1e-9)) / spread)


class Mixture:
    def __init__(self, edges: np.ndarray) -> None:
        self.edges = edges
        along = np.linspace(0, 1, len(edges) + 1)
        centres = np.linspace(0, 1, len(RIPPLES))[:, None]
        self.ripples = np.exp(-(((along - centres) * (len(RIPPLES) - 1)) ** 2))
        # Gross errors, such as 0 for "not done", fall mostly in the open bins.
        stray = 0.3 * np.exp(-8 * along) / np.exp(-8 * along).sum() + 0.7 * (along == 0)
        self.strays = np.array([stray, stray[::-1]])

    def shares(self, points: np.ndarray, families: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's expected share (point, bin), and its derivatives (point, parameter, bin)."""
        # Each side's people depend on six parameters, so six nudges give every difference.
        nudged = np.repeat(points[:, None], 7, axis=1)
        nudged[:, [1, 2, 3], [MEDIAN, SPREAD, POWER]] += _NUDGE
        for row, columns in enumerate((DISTANCE, SCATTER, SHAPE), start=4):
            nudged[:, row, columns] += _NUDGE
        scores = healthy_score(nudged[:, :4], self.edges)
        slopes = np.zeros((*points.shape, len(self.edges) + 1))
        total, slopes[:, :3] = _with_slopes(special.ndtr(scores))
        scores = scores[:, [0, 1, 2, 3, 0, 0, 0]]
        ripple = np.exp(points[:, RIPPLES] @ self.ripples)
        for side in (0, 1):
            below = np.zeros_like(scores)
            if (rows := families[:, side] == SHIFTED).any():
                below[rows] = _shifted(nudged[rows], scores[rows], side)
            if (rows := families[:, side] == APART).any():
                below[rows] = _apart(nudged[rows], self.edges, side)
            weight = (
                ripple * (np.exp(points[:, ODDS[side]]) * (families[:, side] != ABSENT))[:, None]
            )
            shares, changes = _with_slopes(below)
            changes *= weight[:, None]
            slopes[:, :3] += changes[:, :3]
            slopes[:, DISTANCE[side] : SHAPE[side] + 1] = changes[:, 3:]
            slopes[:, ODDS[side]] = weight * shares
        ill = slopes[:, ODDS].sum(axis=1)
        slopes[:, RIPPLES] = ill[:, None] * self.ripples
        slopes[:, STRAYS] = np.exp(points[:, STRAYS, None]) * self.strays
        slopes[:, SIZE] = total + ill + slopes[:, STRAYS].sum(axis=1)
        slopes *= np.exp(points[:, SIZE, None, None])
        return slopes[:, SIZE], slopes


def _with_slopes(below: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = np.empty((*below.shape[:2], below.shape[2] + 1))
    shares[..., :-1], shares[..., -1] = below, 1
    shares[..., 1:] -= below
    return np.maximum(shares[:, 0], 0), (shares[:, 1:] - shares[:, :1]) / _NUDGE
