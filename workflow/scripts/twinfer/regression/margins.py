"""Non-inferiority and equivalence of a model's contrasts, and the probability of each claim."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from twinfer.config.margins import Claim
from twinfer.estimates import NUMBERS, Estimate
from twinfer.regression.means import with_simultaneous
from twinfer.stats.largest_t import LargestT
from twinfer.stats.margins import margin_tests


def margin_table(
    contrasts: pd.DataFrame, largest: LargestT | None, claims: list[Claim], confidence: float
) -> pd.DataFrame:
    """Each claim about each of these unadjusted contrasts, alone and allowing for the others."""
    parts, contrasts = [], contrasts.assign(std_error=contrasts["std_error"].replace(0, np.nan))
    for claim in claims:
        tests = [
            margin_tests(Estimate.of(row, level=confidence), [claim])[0]
            for row in contrasts.to_dict("records")
        ]
        table = pd.DataFrame(map(asdict, tests))[list(NUMBERS[:-1])]
        table = with_simultaneous(table, largest, tests[0].level)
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
