"""The whole procedure, in every resample: drop outliers, select terms, and fit what is left."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from twinfer.kinds.stability.binomial import BinomialFits
from twinfer.kinds.stability.gaussian import GaussianFits
from twinfer.kinds.stability.model import Model
from twinfer.kinds.stability.selection import Fits, select
from twinfer.kinds.stability.settings import Settings
from twinfer.progress import Progress
from twinfer.resampling.totals import runs


@dataclass(frozen=True)
class Repeats:
    """What happened in the resamples that could be fitted, which lie along the last axis."""

    selected: np.ndarray
    """By term."""
    selected_with_outliers: np.ndarray
    """What would have been selected had no row been dropped."""
    coefficients: np.ndarray
    """As printed: 0 if unselected, NaN if the resample cannot estimate it."""
    lost_level: np.ndarray
    separated: np.ndarray
    """Whether the selected model is."""
    drawn: np.ndarray
    """For each row, how many resamples held it. Counted only where outliers are sought."""
    dropped: np.ndarray
    """For each row, how many of those dropped it."""


def full_fit(model: Model, settings: Settings) -> Fits:
    """To the data themselves."""
    family = BinomialFits if settings.family == "binomial" else GaussianFits
    return family.full(model, np.ones((1, model.columns.shape[1]), np.uint8))


def batch_size(model: Model) -> int:
    """Enough resamples to share the cost of reading the rows, and few enough for the cache."""
    width, rows = model.columns.shape
    cells = 2**25 if width <= 8 else 2**26
    return max(8, min(cells // rows, max(2**19 // width**2, 64), 1250))


def repeat(
    own: Fits, batches: Iterable[np.ndarray], settings: Settings, advance: Progress
) -> Repeats:
    """From the data's own full fit, run the procedure on batches of counts (resamples, rows)."""
    model = own.model
    drawn, dropped = np.zeros((2, model.columns.shape[1]))
    nothing = np.empty((len(model.contains), 0), dtype=bool)
    parts = [(nothing, nothing, np.empty((len(model.origin), 0)), nothing[0], nothing[0])]
    for counts in batches:
        size = len(counts)
        fits = everything = own.refitted(counts)
        if not (usable := fits.usable).all():
            fits = everything = fits.take(np.flatnonzero(usable))
            counts = counts[usable]
        if settings.outliers and len(counts):
            rows, copies = _outliers(fits, counts, settings.outliers.threshold)
            drawn += (counts > 0).view(np.uint8).sum(axis=0, dtype=np.uint16)
            dropped[rows] += np.count_nonzero(copies, axis=1)
            if len(rows):
                fits = dropping(fits, counts, rows, copies)
                if not (usable := fits.usable).all():
                    fits, everything = (f.take(np.flatnonzero(usable)) for f in (fits, everything))
        if len(fits.n):
            selected = select(fits, settings)
            undropped = selected if fits is everything else select(everything, settings)
            lost_level = fits.sweeps.aliased.any(axis=0)
            fits.hold(model.column_mask(selected))
            parts.append((selected, undropped, printed(fits), lost_level, fits.separated))
        advance(size)
    joined = zip(*parts, strict=True)
    selected, undropped, coefficients, lost_level, separated = map(np.hstack, joined)
    return Repeats(selected, undropped, coefficients, lost_level, separated, drawn, dropped)


def dropping(fits: Fits, counts: np.ndarray, rows: np.ndarray, copies: np.ndarray) -> Fits:
    """The full fits to these counts, less so many copies, (rows, resamples), of these rows."""
    if isinstance(fits, GaussianFits) and not fits.model.lopsided:
        return fits.downdated(rows, copies)
    kept = counts.copy()
    kept[:, rows] -= copies.T
    return fits.refitted(kept)


def _outliers(fits: Fits, counts: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows that some resample drops, and how many copies each does, as (rows, resamples)."""
    found = []
    everyone = np.arange(counts.shape[1])
    suspects = fits.suspects(threshold) if isinstance(fits, GaussianFits) else everyone
    for rows in runs(suspects, len(counts)):
        copies = counts.T[rows]
        copies *= np.abs(fits.studentized(rows)) > threshold
        outlying = copies.any(axis=1)
        found.append((rows[outlying], copies[outlying]))
    rows, copies = map(np.concatenate, zip(*found, strict=True))
    return rows, copies


def printed(fits: Fits) -> np.ndarray:
    """The coefficients of the design's own columns, and NaN for those that do not exist."""
    model = fits.model
    values = model.functionals @ fits.coefficients + model.origin[:, None]
    values[~fits.sweeps.estimable(model.functionals) | fits.separated] = np.nan
    return values
