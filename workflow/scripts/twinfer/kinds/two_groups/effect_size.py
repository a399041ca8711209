"""The difference in units of the two groups' average SD, which assumes no common variance.

The interval is that of Bonett (2008), Psychological Methods 13, 99-109.
"""

import numpy as np
import pandas as pd
from scipy import special

from twinfer.kinds.two_groups.samples import Samples
from twinfer.stats.student import critical_value


def standardised_differences(samples: Samples, difference: float, level: float) -> pd.DataFrame:
    """Cohen's d, and Hedges' g, which removes its bias. One interval serves both."""
    variances = np.array([values.var(ddof=1) for values in samples.groups])
    df = np.array([len(values) - 1 for values in samples.groups])
    average = variances.mean()
    relative = variances / average
    d = difference / np.sqrt(average)
    if samples.paired:
        covariance = np.cov(samples.groups)[0, 1] / average
        noise_of_sd = ((relative**2).sum() + 2 * covariance**2) / (8 * df[0])
        noise_of_difference = samples.differences.var(ddof=1) / average / df[0]
    else:
        noise_of_sd = (relative**2 / df).sum() / 8
        noise_of_difference = (relative / df).sum()
    std_error = np.sqrt(d**2 * noise_of_sd + noise_of_difference)
    reach = critical_value(level) * std_error
    half_df = 1 / (4 * noise_of_sd)
    unbiasing = special.poch(half_df - 0.5, 0.5) / np.sqrt(half_df) if half_df > 0.5 else np.nan
    return pd.DataFrame(
        {
            "measure": ["cohens_d", "hedges_g"],
            "estimate": [d, d * unbiasing],
            "std_error": [std_error, std_error * unbiasing],
            "lower": d - reach,
            "upper": d + reach,
        }
    )
