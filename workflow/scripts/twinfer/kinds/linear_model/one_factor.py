"""Tests of one factor that do without equal variances, or without normality."""

import numpy as np
import pandas as pd
from statsmodels.stats.oneway import anova_generic

from twinfer.regression.fitted import TEST, chi_square, f_test
from twinfer.stats.multiplicity import adjusted
from twinfer.stats.student import two_sided_p


@np.errstate(all="ignore")
def one_factor_tests(
    values: np.ndarray, group: pd.Categorical, contrasts: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Welch's ANOVA, Kruskal and Wallis's test, and Dunn's test of each of the `contrasts`.

    SciPy has no Dunn's test, and one ranking serves both that and Kruskal and Wallis's.
    """
    codes = group.codes
    n, df = np.bincount(codes), len(group.categories) - 1
    values = values - values.mean()
    means = np.bincount(codes, values) / n
    variances = np.bincount(codes, (values - means[codes]) ** 2) / (n - 1)
    welch = {"df": 1.0 * df}
    if (variances > 1e-24 * values.var()).all():
        test = anova_generic(means, variances, n, use_var="unequal")
        welch = f_test(test.statistic, df, test.df_denom)
    _, which, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties + len(values)) / 2)[which]
    mean_ranks, spread = np.bincount(codes, ranks) / n, ranks.var(ddof=1)
    kruskal = chi_square(n @ mean_ranks**2 / spread, df)
    rows = [{"test": "welch", **welch}, {"test": "kruskal_wallis", **kruskal}]
    later, earlier = (group.categories.get_indexer(contrasts[c]) for c in ("level", "reference"))
    difference = mean_ranks[later] - mean_ranks[earlier]
    z = difference / np.sqrt(spread * (1 / n[later] + 1 / n[earlier]))
    p = two_sided_p(z)
    dunn = contrasts[["contrast", "level", "reference"]].assign(estimate=difference, statistic=z)
    dunn = dunn.assign(p_value=p, p_adjusted=adjusted(p, "holm"))
    return {"tests": pd.DataFrame(rows, columns=["test", *TEST]), "dunn": dunn}
