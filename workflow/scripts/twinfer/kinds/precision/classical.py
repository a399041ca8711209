"""Components of variance by nested analysis of variance, and the verdict on a claim.

statsmodels has only REML, where CLSI EP05 and makers' claims use the method of moments.
"""

import math
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special

from twinfer.data import Data
from twinfer.kinds.precision.refusals import cells, samples
from twinfer.kinds.precision.settings import TOTAL, WITHIN, Settings
from twinfer.results import Results
from twinfer.stats.outliers import count_outliers

_VERIFYING = 0.05


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    sources, groups = [*(settings.nested or ()), WITHIN], samples(data.frame, settings)
    rows: dict[str, list[pd.DataFrame]] = {"components": [], "anova": [], "samples": []}
    claims, arrays = [], {}
    for group, frame in groups.items():
        y = frame[settings.outcome].to_numpy()
        df, squares, expected = _anova(y, cells(frame, settings))
        variances = np.linalg.solve(expected, squares).clip(0)
        own = _components(variances, df, expected, settings.confidence)
        mean = y.mean() if y.min() >= 0 else np.nan
        own[["cv", "cv_lower", "cv_upper"]] = own[["estimate", "lower", "upper"]] / mean
        own.index = pd.Index([*sources, TOTAL], name="source")
        parts = {
            "components": own.reset_index(),
            "anova": pd.DataFrame({"source": sources, "df": df, "mean_square": squares}),
            "samples": pd.DataFrame(
                [{"n": len(y), "mean": y.mean(), "outliers": count_outliers(y)}]
            ),
        }
        for name, part in parts.items():
            part.insert(0, "group", group)
            rows[name].append(part)
        arrays[group] = expected
        claimed = {s: size.at(y.mean()) for s, size in settings.claim_for(group) if size}
        for source, sd in claimed.items():
            observed, freedom = own["estimate"][source], own["df"][source]
            if source == TOTAL and WITHIN in claimed and settings.nested:
                # As EP15 has it: the degrees of freedom that would hold if the claims were true.
                between = max(sd**2 - claimed[WITHIN] ** 2, 0) / len(settings.nested)
                held = np.r_[[between] * len(settings.nested), claimed[WITHIN] ** 2]
                freedom = _components(held, df, expected, settings.confidence)["df"].iloc[-1]
            limit = sd * math.sqrt(special.chdtri(freedom, _VERIFYING / len(groups)) / freedom)
            verdict = "met" if observed <= sd else "consistent" if observed <= limit else "exceeded"
            claims.append((group, source, observed, sd, freedom, limit, verdict))
    tables = {name: pd.concat(parts, ignore_index=True) for name, parts in rows.items()}
    if claims:
        names = ["group", "source", "estimate", "claim", "df", "verification_limit", "verdict"]
        tables["claims"] = pd.DataFrame(claims, columns=names)
    return Results(tables, arrays=arrays)


def _anova(y: np.ndarray, found: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Degrees of freedom, mean squares, and what each variance adds to each mean square."""
    depths, y = [*found, np.arange(len(y))], y - y.mean()
    counts = [np.bincount(cell) for cell in depths]
    means = [(np.bincount(cell, y) / n)[cell] for cell, n in zip(depths, counts, strict=True)]
    sizes = [n[cell] for cell, n in zip(depths, counts, strict=True)]
    df = np.diff([len(n) for n in counts])
    squares = np.array([np.square(fine - coarse).sum() for coarse, fine in pairwise(means)])
    traces = [[np.minimum(source / own, 1).sum() for source in sizes[1:]] for own in sizes]
    return df, squares / df, np.diff(traces, axis=0) / df[:, None]


def _components(
    variances: np.ndarray, df: np.ndarray, expected: np.ndarray, confidence: float
) -> pd.DataFrame:
    """Each SD and the total, with Satterthwaite's df. Under 1 df, limits would be meaningless."""
    weights = np.linalg.inv(expected)
    parts = np.vstack([weights, weights.sum(axis=0)]) * (expected @ variances)
    variances = np.r_[variances, variances.sum()]
    freedom = np.where(variances > 0, variances**2 / (parts**2 / df).sum(axis=1), np.nan)
    usable = np.where(freedom > 1 - 1e-9, freedom, np.nan)
    tails = np.array([[1 - confidence], [1 + confidence]]) / 2
    lower, upper = np.sqrt(variances * usable / special.chdtri(usable, tails))
    numbers = {"estimate": np.sqrt(variances), "lower": lower, "upper": upper, "df": freedom}
    return pd.DataFrame(numbers | {"share": variances / variances[-1]})
