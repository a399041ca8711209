"""Non-inferiority and equivalence of a model's contrasts, and the probability of each claim."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from twinfer.config.margins import Claim
from twinfer.estimates import NUMBERS, Estimate
from twinfer.regression.fitted import Fitted
from twinfer.regression.likelihood.fit import firth_of
from twinfer.regression.means import with_simultaneous
from twinfer.stats.largest_t import LargestT
from twinfer.stats.margins import margin_tests


def margin_table(
    contrasts: pd.DataFrame,
    largest: LargestT | None,
    claims: list[Claim],
    fit: Fitted,
    rows: np.ndarray | None = None,
) -> pd.DataFrame:
    """Each claim about each of these unadjusted contrasts, alone and allowing for the others.

    Given their `rows` of the design, Firth's are judged by its profile.
    """
    parts, contrasts = [], contrasts.assign(std_error=contrasts["std_error"].replace(0, np.nan))
    found = [Estimate.of(row, level=fit.confidence) for row in contrasts.to_dict("records")]
    firth = firth_of(fit)
    for claim in claims:
        each = [claim] * len(found)
        if firth and rows is not None:
            each = [Claim(claim.test, *(firth.wald_bound(r, b) for b in claim[1:])) for r in rows]
        tests = [margin_tests(one, [own])[0] for one, own in zip(found, each, strict=True)]
        table = pd.DataFrame(map(asdict, tests))[list(NUMBERS[:-1])]
        table = with_simultaneous(table, largest, tests[0].level)
        if firth and rows is not None:
            firth.profile_limits(rows, table)
            firth.profile_limits(rows, table, "simultaneous_")
        if largest:
            # Half the two-sided p agrees with the simultaneous limits.
            half = table["p_adjusted"] / 2
            table["p_adjusted"] = half.where(table["p_value"] < 0.5, table["p_value"])
        keys = contrasts[["contrast", "level", "reference"]].reset_index(drop=True)
        parts.append(pd.concat([keys.assign(test=claim.test), table], axis=1))
    return pd.concat(parts, ignore_index=True)


def claim_probabilities(
    prior: str, draws: Mapping[str, np.ndarray], claims: Iterable[Claim]
) -> pd.DataFrame:
    """From the draws of each contrast."""
    rows = [
        (prior, contrast, test, np.mean((low < values) & (values < high)))
        for test, low, high in claims
        for contrast, values in draws.items()
    ]
    return pd.DataFrame(rows, columns=["prior", "contrast", "test", "probability"])
