"""Components of variance by nested analysis of variance, and the verdict on a claim.

statsmodels has only REML, where CLSI EP05 and makers' claims use the method of moments.
"""

import math
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special

from twinfer.data import Data
from twinfer.kinds.precision.refusals import cells, replicated, samples
from twinfer.kinds.precision.settings import TOTAL, WITHIN, Settings
from twinfer.results import Results
from twinfer.stats.outliers import find_outliers
from twinfer.stats.student import satterthwaite

_VERIFYING = 0.05


# A constant sample has no variance to share out, nor degrees of freedom for it.
@np.errstate(invalid="ignore", divide="ignore")
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    sources, groups = [*(settings.nested or ()), WITHIN], samples(data, settings)
    components, anovas, summaries, outliers, claims, arrays = {}, {}, [], [], [], {}
    for group, frame in groups.items():
        y = frame[settings.outcome].to_numpy()
        df, squares, expected = _anova(y, cells(frame, settings))
        own = _components(np.linalg.solve(expected, squares).clip(0), df, expected, settings)
        own.index = pd.Index([*sources[: len(df)], TOTAL])
        if len(df) < len(sources):
            # Without replicates the finest column's variance includes theirs, so neither is known.
            own = own.drop(sources[-2]).reindex([*sources, TOTAL])
        mean = y.mean() if y.min() >= 0 else np.nan
        own[["cv", "cv_lower", "cv_upper"]] = own[["estimate", "lower", "upper"]] / mean
        components[group], arrays[group] = own, expected
        anovas[group] = pd.DataFrame({"df": df, "mean_square": squares}, sources[: len(df)])
        far = find_outliers(y, _rounding_step(y))
        outliers += [(group, frame.index[at], y[at]) for at in far]
        summaries.append({"group": group, "n": len(y), "mean": y.mean(), "outliers": len(far)})
        claimed = {s: size.at(y.mean()) for s, size in settings.claim_for(group) if size}
        for source, sd in claimed.items():
            observed, freedom = own["estimate"][source], own["df"][source]
            if source == TOTAL and WITHIN in claimed and settings.nested:
                # As EP15 has it: the degrees of freedom that would hold if the claims were true.
                between = max(sd**2 - claimed[WITHIN] ** 2, 0) / len(settings.nested)
                held = np.r_[[between] * len(settings.nested), claimed[WITHIN] ** 2]
                freedom = _components(held, df, expected, settings)["df"].iloc[-1]
            limit = sd * math.sqrt(special.chdtri(freedom, _VERIFYING / len(groups)) / freedom)
            verdict = "met" if observed <= sd else "consistent" if observed <= limit else "exceeded"
            claims.append((group, source, observed, sd, freedom, limit, verdict))
    tables = {
        "components": pd.concat(components, names=["group", "source"]).reset_index(),
        "anova": pd.concat(anovas, names=["group", "source"]).reset_index(),
        "samples": pd.DataFrame(summaries),
        "outliers": pd.DataFrame(outliers, columns=["group", "line", "value"]),
    }
    if claims:
        names = ["group", "source", "estimate", "claim", "df", "verification_limit", "verdict"]
        tables["claims"] = pd.DataFrame(claims, columns=names)
    return Results(tables, arrays=arrays)


def _rounding_step(y: np.ndarray) -> float:
    """By their decimals, since a sample's few different values may all be far apart."""
    some = y[:1000]
    return next((10.0**-d for d in range(9) if np.allclose(some, some.round(d), 1e-12, 0)), 0)


def _anova(y: np.ndarray, found: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Degrees of freedom, mean squares, and what each variance adds to each mean square."""
    depths, y = found + [np.arange(len(y))] * replicated(found), y - y[0]
    counts = [np.bincount(cell) for cell in depths]
    means = [(np.bincount(cell, y) / n)[cell] for cell, n in zip(depths, counts, strict=True)]
    sizes = [n[cell] for cell, n in zip(depths, counts, strict=True)]
    df = np.diff([len(n) for n in counts])
    squares = np.array([np.square(fine - coarse).sum() for coarse, fine in pairwise(means)])
    squares[squares < 1e-24 * (y @ y)] = 0
    traces = [[np.minimum(source / own, 1).sum() for source in sizes[1:]] for own in sizes]
    return df, squares / df, np.diff(traces, axis=0) / df[:, None]


def _components(
    variances: np.ndarray, df: np.ndarray, expected: np.ndarray, settings: Settings
) -> pd.DataFrame:
    """Each SD and the total, with Satterthwaite's df. Under 1 df, limits would be meaningless."""
    weights = np.linalg.inv(expected)
    parts = np.vstack([weights, weights.sum(axis=0)]) * (expected @ variances)
    variances = np.r_[variances, variances.sum()]
    freedom = np.where(variances > 0, satterthwaite(parts.T, df[:, None]), np.nan)
    usable = np.where(freedom > 1 - 1e-9, freedom, np.nan)
    tails = np.array([[1 - settings.confidence], [1 + settings.confidence]]) / 2
    lower, upper = np.sqrt(variances * usable / special.chdtri(usable, tails))
    numbers = {"estimate": np.sqrt(variances), "lower": lower, "upper": upper, "df": freedom}
    return pd.DataFrame(numbers | {"share": variances / variances[-1]})
