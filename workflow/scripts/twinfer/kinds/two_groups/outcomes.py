"""A comparison's leading estimate, as one outcome among many, and all of a panel's at once."""

from dataclasses import replace

import numpy as np
import pandas as pd

from twinfer import formatting as fmt
from twinfer.data import Data
from twinfer.kinds.two_groups.binary.phrases import Risks
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.phrases import Comparison
from twinfer.kinds.two_groups.samples import group_rows
from twinfer.kinds.two_groups.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View
from twinfer.stats.student import critical_value, two_sided_p


def leading(view: View[Settings]) -> list[Lead]:
    c = Risks(view) if view.results.has(Events) else Comparison(view)
    lead = Lead(
        replace(c.leading, term=f"{c.levels[1]} vs {c.levels[0]}"),
        f"{c.levels[1]} - {c.levels[0]}",
        about=f"between {c.other} and {c.reference}",
        posteriors=c.posteriors,
        verdicts=c.verdicts,
    )
    if isinstance(c, Risks):
        cells = {c.levels[side]: c.observed(side, "/") for side in (1, 0)}
        return [replace(lead, groups=cells, summary="events/n (%)")]
    sds, cells = view.results["groups"]["sd"].to_numpy(), {}
    limits = max((mean.span[1:] for mean in c.means), key=np.ptp)
    for side in (1, 0):
        mean = c.means[side].estimate
        centre, sd = (fmt.point(value, *limits, signed=False) for value in (mean, sds[side]))
        cells[c.levels[side]] = f"{centre}{f' ({sd})' * (not c.log)}, n\xa0=\xa0{c.sizes[side]:,}"
    summary = "the geometric mean" if c.log else "the mean (SD)"
    spread = np.nan if c.log else np.sqrt(np.mean(sds**2))
    return [replace(lead, groups=cells, summary=summary, sd=spread)]


def screen(data: Data, settings: Settings, columns: list[str]) -> pd.DataFrame | None:
    """Rows of `outcomes` for the columns of ordinary numbers. Any other is left to `analyse`."""
    levels = data.frame[settings.group].cat.categories
    if len(levels) != 2 or settings.event or settings.measure or settings.claims:
        return None
    values = data.frame[columns].to_numpy(float)
    with np.errstate(all="ignore"):
        usable = ~(values <= 0).any(axis=0) | (not settings.on_ratio_scale)
        values = np.log(values) if settings.on_ratio_scale else values
        size = np.fmax.reduce(np.abs(values))
        reference, other = (values[rows] for rows in group_rows(data, settings))
        if settings.pair_by:
            reference, other = reference + 0 * other, other + 0 * reference
        n, means, variances = np.transpose([_moments(reference), _moments(other)], (1, 0, 2))
        estimate, parts = means[1] - means[0], variances / n
        variance, df = parts.sum(0), 1 / ((parts / parts.sum(0)) ** 2 / (n - 1)).sum(0)
        if settings.pair_by:
            variance, df = _moments(other - reference)[2] / n[0], n[0] - 1
        error = np.sqrt(variance)
        usable &= (n.min(axis=0) > 1) & (error > 1e-6 * size) & (size > 1e-90) & (size < 1e90)
        reach = critical_value(settings.confidence, df) * error
        restore = np.exp if settings.on_ratio_scale else np.asarray
        found = {
            "outcome": columns,
            "contrast": f"{levels[1]} - {levels[0]}",
            "measure": "ratio" if settings.on_ratio_scale else "difference",
            "n": n.sum(axis=0).astype(int),
            "estimate": restore(estimate),
            "std_error": error,
            "lower": restore(estimate - reach),
            "upper": restore(estimate + reach),
            "p_value": two_sided_p(estimate / error, df),
            "sd": np.nan if settings.on_ratio_scale else np.sqrt(variances.mean(axis=0)),
        }
    return pd.DataFrame(found)[usable]


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each column, over the values present. NumPy's own warn where there are none."""
    n = np.count_nonzero(~np.isnan(values), axis=0)
    mean = np.nansum(values, axis=0) / n
    return n, mean, np.nansum((values - mean) ** 2, axis=0) / (n - 1)
