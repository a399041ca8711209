"""A mixture in words and tables."""

import math
from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.kinds.mixture import evidence
from twinfer.kinds.mixture.choice import CLEAR_BIC, CLEAR_ELPD, CLEAR_ERRORS, SKEWED
from twinfer.kinds.mixture.reading import Reading
from twinfer.kinds.mixture.settings import Settings
from twinfer.present import posterior as bayes
from twinfer.present.section import Section, Table
from twinfer.present.view import View

_MIXTURES = "McLachlan G, Peel D (2000). Finite Mixture Models. New York: Wiley."
_LOO = (
    "Vehtari A, Gelman A, Gabry J (2017). Practical Bayesian model evaluation using leave-one-out "
    "cross-validation and WAIC. Statistics and Computing 27, 1413–1432."
)


def write(view: View[Settings]) -> Section:
    r, sampled = Reading(view), view.settings.sampled
    paragraphs = [evidence.clarity(r), _membership(r), _agreement(r) if sampled else ""]
    return Section(
        question=f"How many populations lie behind {r.outcome}, and where?",
        answer=_answer(r),
        paragraphs=[text for text in paragraphs if text],
        tables=list(_tables(r)),
        checks=list(evidence.checks(r)),
        methods=_methods(r),
        references=[_MIXTURES, *([_LOO, *bayes.REFERENCES] if sampled else [])],
    )


def _answer(r: Reading) -> str:
    verb = "was best described" if len(r.settings.components) > 1 else "was fitted"
    link = f"{doubt}; they had" if (doubt := evidence.doubt(r)) else "with"
    lead = f"{fmt.capital(r.outcome)} {verb} as {evidence.fitted(r)}, {link} {r.means()}"
    if r.size == 1:
        sd = f"{'geometric ' * r.settings.log}SD {r.estimate(r.leading['sd[1]'])}"
        stray = ", though a few extreme values fit it badly and inflate the SD"
        return f"{lead} and {sd}{stray * evidence.has_outliers(r)}."
    shares = [r.estimate(r.leading[f"weight[{index}]"]) for index in range(1, r.size + 1)]
    return f"{lead}, and shares of {fmt.listing(shares)}."


def _membership(r: Reading) -> str:
    if r.size == 1:
        return ""
    results, sentences = r.view.results, []
    for cut in results["cut_points"].itertuples():
        if math.isfinite(cut.estimate):
            at = fmt.estimate(
                cut.estimate,
                cut.lower,
                cut.upper,
                unit=r.unit,
                level=r.settings.confidence,
                kind="CrI",
            )
            sentences.append(f"Component {cut.above} becomes likelier than {cut.below} at {at}.")
        else:
            sentences.append(
                f"Components {cut.below} and {cut.above} overlap too much for a cut-point."
            )
    if not r.settings.sampled:
        sentences.append("Cut-points have intervals only when the posterior is sampled.")
    sure = results.facts["sure"]
    return (
        f"{' '.join(sentences)} Of {fmt.count(r.view.n, 'row')}, {fmt.count(sure)} "
        f"({fmt.percent(sure / r.view.n)}) belong to one component with a probability of at least "
        "90%; membership.csv gives each row's probabilities and its line in the source file."
    )


def _agreement(r: Reading) -> str:
    if not r.classical:
        return (
            "There is no classical estimate to compare, because the likelihood has no maximum at "
            "which every component holds at least 3 rows."
        )
    return bayes.classical_agreement(r.view.results, r.classical, r.labels)


def _tables(r: Reading) -> Iterator[Table]:
    yield _components(r)
    yield _comparison(r)
    if r.settings.sampled:
        table = bayes.posterior_table(r.view.results, r.settings.confidence)
        whole = " With one component weight[1] is 1, so posterior.csv gives it no diagnostics."
        rare = "".join(
            f" {fmt.capital(bayes.under(prior))}, a component holds no rows with a probability of "
            f"{fmt.number(100 * chance, digits=1)}%. The means and weights allow for that. An "
            "empty component's SD has no finite variance, so the SDs' means and SDs leave it out."
            for prior, chance in r.view.results.facts["rarely_empty"].items()
        )
        yield replace(table, note=table.note + whole * (r.size == 1) + rare)


def _components(r: Reading) -> Table:
    methods = {"Bayesian": r.leading} if r.settings.sampled else {}
    methods |= {"Maximum likelihood": r.classical} if r.classical else {}
    terms = ("mean", "sd", "weight")[: 2 + (r.size > 1)]
    rows = [
        [str(index), method, *(r.estimate(found[f"{term}[{index}]"]) for term in terms)]
        for index in range(1, r.size + 1)
        for method, found in methods.items()
    ]
    unit = f" ({r.unit})" if r.unit else ""
    names = [f"Mean{unit}", f"SD{unit}"]
    names = [f"Geometric mean{unit}", "Geometric SD"] if r.settings.log else names
    note = f"In brackets, {fmt.level_percent(r.settings.confidence)} Wald intervals"
    if r.settings.sampled:
        prior = bayes.prior_names(r.view.results)[0]
        note += f" for maximum likelihood, and credible intervals {bayes.under(prior)}"
    if r.size == 1:
        note += ". The Wald interval of the SD allows for the sample's kurtosis"
    header = ["Component", "Method", *names, "Share"][: 2 + len(terms)]
    return Table("Components", header, rows, f"{note}.", text_columns=2)


def _comparison(r: Reading) -> Table:
    table, sampled = r.view.results["comparison"], r.settings.sampled
    rows = []
    for row in table.itertuples():
        cells = [
            fmt.capital(r.name(row.model)) + (" (chosen)" if row.chosen else ""),
            str(row.parameters),
        ]
        cells += [fmt.number(value, 1) for value in (row.log_likelihood, row.bic)]
        if sampled and row.resolved:
            pairs = (
                (row.elpd_loo, row.elpd_std_error),
                (row.elpd_difference, row.difference_std_error),
            )
            cells += [f"{fmt.number(value, 1)} ({fmt.number(error, 1)})" for value, error in pairs]
        rows.append(cells + ["unresolved", fmt.ABSENT] * (sampled and not row.resolved))
    header = ["Model", "Parameters", "Log likelihood", "BIC"]
    note = "A lower BIC is better."
    if sampled:
        header += ["elpd (SE)", "Difference from chosen (SE)"]
        note += " elpd is the log density of each row predicted from the rest; higher is better."
    if table["bic"].isna().any():
        note += " BIC is empty where every maximum found has a component on under 3 rows."
    if sampled and not table["resolved"].all():
        note += " An unresolved posterior did not converge, and has no elpd."
    return Table("Comparison of models", header, rows, note)


def _methods(r: Reading) -> str:
    settings, results = r.settings, r.view.results
    sizes = [model for model in results["comparison"]["model"] if model != SKEWED]
    subject = f"the logarithm of {r.outcome}" if settings.log else r.outcome
    sentences = [
        f"Normal mixtures of {fmt.listing(sizes, 'or')} component{'s' * (sizes != ['1'])}, each "
        f"with its own mean, SD and weight, were fitted to {subject} by maximum likelihood (EM "
        "from many starts), and components were ordered by mean. They were compared with one "
        "skewed population (normal after a shifted power transform) by BIC"
        + (
            " and by Pareto-smoothed leave-one-out cross-validation (elpd)"
            if settings.sampled
            else ""
        )
        + "."
    ]
    if len(settings.components) > 1:
        rule = f"{CLEAR_ELPD} in elpd and by {CLEAR_ERRORS} standard errors"
        rule = rule if settings.sampled else f"{CLEAR_BIC} in BIC"
        sentences.append(f"The simplest model that no other beat by {rule} was chosen.")
    if r.chosen == SKEWED:
        sentences.append(
            "The mean and SD are those of a normal model, with the SD's interval widened for the "
            "sample's kurtosis."
        )
    if results.facts["tied_share"] > 0.1:
        sentences.append(
            "Tied values were treated as rounded: a penalty kept components from narrowing below "
            "the rounding step."
        )
    return " ".join(sentences + ([bayes.methods(results)] if settings.sampled else []))
