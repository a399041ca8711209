"""Sources and conventions that several kinds cite. A study has each once."""

EMCEE = (
    "Foreman-Mackey D, Hogg DW, Lang D, Goodman J (2013). emcee: the MCMC hammer. Publications "
    "of the Astronomical Society of the Pacific 125, 306–312."
)
R_HAT = (
    "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). Rank-normalization, "
    "folding, and localization: an improved R-hat for assessing convergence of MCMC. Bayesian "
    "Analysis 16, 667–718."
)
STATSMODELS = (
    "Seabold S, Perktold J (2010). Statsmodels: econometric and statistical modeling with Python. "
    "Proceedings of the 9th Python in Science Conference, 92–96."
)
DELONG = (
    "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more "
    "correlated receiver operating characteristic curves. Biometrics 44, 837–845."
)
BENJAMINI_HOCHBERG = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, "
    "289–300."
)
KOOPMAN = (
    "Koopman PAR (1984). Confidence intervals for the ratio of two binomial proportions. "
    "Biometrics 40, 513–517."
)
NEWCOMBE = (
    "Newcombe RG (1998). Interval estimation for the difference between independent proportions: "
    "comparison of eleven methods. Statistics in Medicine 17, 873–890."
)
HOLM = (
    "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal "
    "of Statistics 6, 65–70."
)
RISK_INTERVALS = (
    "Risks have Wilson's confidence intervals, their differences Newcombe's, their ratios "
    "Koopman's, and odds ratios from two risks are conditional, with exact limits."
)
CASE_CONTROL = (
    "Risks mean nothing if rows were chosen by their outcome, as in a case–control study."
)
