"""The methods paragraph of a screen, which names only the methods that it used."""

from twinfer import formatting as fmt
from twinfer.kinds.independence.reading import Screen
from twinfer.kinds.independence.settings import SPARSE_BELOW

_REFERENCES = {
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B 57, 289–300.",
    "Bergsma 2013": "Bergsma W (2013). A bias-correction for Cramér's V and Tschuprow's T. Journal "
    "of the Korean Statistical Society 42, 323–328.",
    "Koopman 1984": "Koopman PAR (1984). Confidence intervals for the ratio of two binomial "
    "proportions. Biometrics 40, 513–517.",
    "Landis et al. 1978": "Landis JR, Heyman ER, Koch GG (1978). Average partial association in "
    "three-way contingency tables: a review and discussion of alternative tests. International "
    "Statistical Review 46, 237–254.",
    "Newcombe 1998": "Newcombe RG (1998). Interval estimation for the difference between "
    "independent proportions: comparison of eleven methods. Statistics in Medicine 17, 873–890.",
}


def methods(screen: Screen) -> tuple[str, list[str]]:
    """The paragraph, and the references that it cites."""
    results, settings, tests = screen.view.results, screen.view.settings, screen.tests
    subject = "Each feature" if len(tests) > 1 else screen.heading(screen.leader.feature)
    simulated = f" (from {fmt.count(results.facts['simulations'])} simulated tables if too large)"
    event = results.facts["event"]
    sentences = [
        (
            True,
            f"{subject} was tested for independence of {screen.outcome} by Pearson's chi-square "
            "test without continuity correction, on the rows where it was present.",
        ),
        (
            event and screen.case(event) == screen.outcome,
            f"{fmt.capital(screen.outcome)} was recorded as “{event}”.",
        ),
        (
            (tests["min_expected"] < SPARSE_BELOW).any(),
            f"Where an expected count was under {SPARSE_BELOW}, Fisher's exact test was used"
            f"{simulated * (tests['exact_method'] == 'simulated').any().item()}.",
        ),
        (
            results.facts["cuts"],
            f"Numeric features with many values were cut at quantiles into {settings.bins} groups, "
            "as nearly as ties allowed.",
        ),
        (
            screen.strata,
            f"Association within strata of {screen.strata} was tested by the uncorrected "
            "Cochran–Mantel–Haenszel test of general association (Landis et al. 1978).",
        ),
        (
            len(tests) > 1,
            f"P-values{' within strata' * bool(screen.strata)} were adjusted over the "
            f"{fmt.count(len(tests))} features to control the false discovery rate (Benjamini and "
            "Hochberg 1995).",
        ),
        (
            True,
            "Strength of association is given as bias-corrected Cramér's V (Bergsma 2013), with "
            "limits from the noncentral chi-square distribution, widened where the delta method "
            "gives a larger variance and, in sparse tables, to take in a Dirichlet posterior's. "
            "Rates have Wilson intervals.",
        ),
        (
            len(results["effects"]),
            "For 2 × 2 tables, the odds ratio is the conditional maximum-likelihood estimate with "
            "exact limits, and score intervals are given for the risk ratio (Koopman 1984) and the "
            "risk difference (Newcombe 1998).",
        ),
        (
            len(results["effects"]) and screen.strata,
            "The odds ratio within strata is Mantel and Haenszel's.",
        ),
    ]
    text = " ".join(sentence for applies, sentence in sentences if applies)
    if settings.sampled:
        priors = results.facts["rate_priors"]
        named = [
            prior + (f" (“{name}”)" if len(priors) > 1 else "") for name, prior in priors.items()
        ]
        text += (
            f" The outcome's rates at each level had independent {fmt.listing(named, 'or')} "
            "priors. The posterior is conjugate, so the rates' means and equal-tailed credible "
            "intervals (CrI) are exact."
        )
        text += (
            " Differences between rates are from direct draws."
            if len(results["effects"]) > 0
            else ""
        )
        if results["posterior"]["r_hat"].isna().any():
            text += " Only the leading rates were also drawn, so only they have R-hat and ESS."
    return text, [reference for cited, reference in _REFERENCES.items() if cited in text]
