"""Tables, checks and sentences about a posterior, for any kind's section of the report."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from twinfer import formatting as fmt
from twinfer.bayes.facts import Ratios, Reweighted, Sampling, Unresolved
from twinfer.bayes.prior_spec import PARAMETERS, Prior
from twinfer.present.references import EMCEE, R_HAT
from twinfer.present.section import Check, Table
from twinfer.regression.facts import Structure
from twinfer.results import Results

REFERENCES = (EMCEE, R_HAT)
SAMPLER = (
    "Posteriors were sampled with emcee, by Metropolis–Hastings steps from a fitted proposal in "
    "64 independent chains, until every term had an effective sample size of at least 10,000 and "
    "an R-hat of at most 1.01 (Vehtari et al. 2021)."
)
SUMMARIES = "Bayesian estimates are posterior means with equal-tailed credible intervals (CrI)."
_FAMILIES = {"student_t": "Student t", "half_normal": "half-normal", "half_cauchy": "half-Cauchy"}
# A gap counts as real beyond this many Monte Carlo standard errors: many gaps are looked at.
_CHANCE = 4
# It matters once it is this share of the interval's width, about 0.4 SD at 95%.
_MATERIAL = 0.1


def prior_names(results: Results) -> list[str]:
    """In the order of the table. The first leads the report."""
    return list(dict.fromkeys(results["posterior"]["prior"]))


def under(prior: str) -> str:
    """`under the default priors`, `under the “weak” priors`."""
    return "under the default priors" if prior == "default" else f"under the “{prior}” priors"


def is_ratio(results: Results, term: str) -> bool:
    return results.has(Ratios) and term in results.fact(Ratios).terms


def posterior_table(results: Results, confidence: float, labels: Mapping[str, str]) -> Table:
    """Every sampled term under every set of priors. `labels` renames terms for readers."""
    rows = [
        [
            labels.get(row.term, row.term),
            row.prior,
            fmt.point(row.estimate, row.lower, row.upper, ratio=is_ratio(results, row.term)),
            fmt.number(row.sd, digits=2),
            fmt.interval(row.lower, row.upper, ratio=is_ratio(results, row.term)),
            f"{row.r_hat:.3f}",
            fmt.count(row.ess_bulk),
        ]
        for _, same_term in results["posterior"].dropna().groupby("term", sort=False)
        for row in same_term.itertuples()
    ]
    interval = f"{fmt.level_percent(confidence)} CrI"
    header = ["Term", "Priors", "Mean", "SD", interval, "R-hat", "Bulk ESS"]
    note = "CrI: equal-tailed credible interval. ESS: effective sample size."
    return Table("Posterior summary", header, rows, note, 2, folded=True, name="posterior")


def largest_r_hat(table: pd.DataFrame) -> str:
    """Rounded up, so that "at most" is true."""
    return f"{math.ceil(1000 * table['r_hat'].max()) / 1000:.3f}"


def convergence_check(results: Results) -> Check:
    """It always passes, because a posterior that has not converged is never saved."""
    table = results["posterior"]
    text = (
        f"Over all terms, R-hat was at most {largest_r_hat(table)}, and the effective sample size "
        f"at least {fmt.count(table['ess_bulk'].min())} in the bulk and "
        f"{fmt.count(table['ess_tail'].min())} in the tails."
    )
    return Check("Convergence", True, text)


def unresolved_check(results: Results) -> Check | None:
    if not results.has(Unresolved):
        return None
    parts = fmt.listing(results.fact(Unresolved).parts, most=5)
    whose = f" for {parts}" * results.has(Sampling)
    return Check("Posterior", False, f"The posterior{whose} is unresolved, and is left out.")


def prior_words(prior: Prior | str) -> str:
    """`normal (mean 0, SD 10)`, `half-Cauchy (scale 5)`."""
    if isinstance(prior, str):
        return prior
    values = [
        f"{'SD' if name == 'sd' else name} "
        + (fmt.exact(value) if float(f"{value:.6g}") == value else fmt.number(value))
        for name, value in zip(PARAMETERS[prior.family], prior.parameters, strict=True)
    ]
    family = _FAMILIES.get(prior.family, prior.family.replace("dirichlet", "Dirichlet"))
    return f"{family} ({', '.join(values)})" if values else family


def priors_used(results: Results, labels: Mapping[str, str] | None = None) -> str:
    """A sentence for each set of priors, with the values that the defaults took.

    A model's defaults are among the conventions instead.
    """
    sentences = []
    for name, priors in results.fact(Sampling).priors.items():
        used = [
            f"{prior_words(own)} for {(labels or {}).get(on, on)}" for on, own in priors.items()
        ]
        lead = "default priors" if name == "default" else f"“{name}” priors"
        rest = ", and otherwise the defaults" * results.has(Structure)
        sentences += [f"The {lead} were {fmt.listing(used)}{rest}."] * bool(used)
    if results.has(Reweighted):
        sentences.append(
            "Under narrow Student t priors, the coefficients' means and SDs came from importance "
            "sampling, which also counts excursions too rare for the chains."
        )
    return " ".join(sentences)


def _errors(row: pd.Series) -> dict[str, float]:
    """Monte Carlo standard errors. A limit's grows with its distance from the centre."""
    reach = {end: max(abs(row[end] - row["estimate"]), 2 * row["sd"]) for end in ("lower", "upper")}
    limits = {end: 1.5 * far / math.sqrt(row["ess_tail"]) for end, far in reach.items()}
    return {"estimate": row["mcse"], **limits}


def gap(posterior: pd.Series, other: pd.Series) -> float:
    """The largest gap in estimate or limit, as a share of the narrower interval's width.

    It is zero if Monte Carlo error could explain every gap. `other` is another row of the
    posterior table, or a classical row with `estimate`, `lower` and `upper`.
    """
    ours = _errors(posterior)
    theirs = _errors(other) if "mcse" in other else dict.fromkeys(ours, 0.0)
    gaps = {part: abs(posterior[part] - other[part]) for part in ours}
    real = [
        size for part, size in gaps.items() if size > _CHANCE * math.hypot(ours[part], theirs[part])
    ]
    width = min(posterior["upper"] - posterior["lower"], other["upper"] - other["lower"])
    return max(real, default=0.0) / width


def _judge(
    pairs: Sequence[tuple[str, pd.Series, pd.Series]], subject: str, null: float | None
) -> tuple[bool, str]:
    """Whether the answers in each pair agree well enough, and a sentence that says so."""
    gaps = [gap(first, second) for _, first, second in pairs]
    edge = ""
    if null is not None:
        holds = (
            (name, {row["lower"] <= null <= row["upper"] for row in rows}) for name, *rows in pairs
        )
        if crossing := list(dict.fromkeys(name for name, each in holds if len(each) > 1)):
            listed = fmt.listing(crossing, most=4)
            edge = f" For {listed}, one interval included {fmt.exact(null)} and another did not."
    if not max(gaps):
        return True, f"{subject} agreed within Monte Carlo error.{edge}"
    if max(gaps) < _MATERIAL:
        return True, (
            f"{subject} were nearly the same: no estimate or limit differed by more than "
            f"{fmt.percent(max(max(gaps), 0.01))} of its interval's width.{edge}"
        )
    ranked = sorted(zip(gaps, pairs, strict=True), key=lambda item: -item[0])
    names = list(dict.fromkeys(pair[0] for size, pair in ranked if size >= _MATERIAL))
    name, *rows = ranked[0][1]
    first, second = (
        f"{fmt.estimate(row['estimate'], row['lower'], row['upper'], ratio=null == 1)} "
        + (under(row["prior"]) if "mcse" in row else "classically")
        for row in rows
    )
    others = f" They also differed for {fmt.listing(names[1:], most=4)}." if names[1:] else ""
    return False, (f"{subject} differed: {name} was {first} and {second}.{others}{edge}")


def _by_term(results: Results) -> dict[str, list[pd.Series]]:
    rows: dict[str, list[pd.Series]] = {}
    for _, row in results["posterior"].iterrows():
        rows.setdefault(row["term"], []).append(row)
    return rows


def prior_sensitivity(
    results: Results, terms: Mapping[str, str], null: float | None = None
) -> Check | None:
    """Compare the sets of priors, if there are several. `terms` maps terms to names in a sentence.

    `null` is the value of no effect, if the terms have one.
    """
    rows = _by_term(results) if len(prior_names(results)) > 1 else {}
    sampled = [term for term in terms if term in rows]
    pairs = [(terms[term], *pair) for term in sampled for pair in combinations(rows[term], 2)]
    if not pairs:
        return None
    agree, text = _judge(pairs, "The answers under the different priors", null)
    advice = "" if agree else " The choice of priors matters here, so report each answer."
    return Check("Sensitivity to the priors", agree, text + advice)


def classical_agreement(
    results: Results,
    classical: Mapping[str, pd.Series],
    labels: Mapping[str, str] | None = None,
    null: float | None = None,
) -> str:
    """Compare each posterior with classical rows (`estimate`, `lower`, `upper`), given by term."""
    rows = _by_term(results)
    pairs = [
        ((labels or {}).get(term, term), row, other)
        for term, other in classical.items()
        for row in rows.get(term, [])
        if other["lower"] < other["upper"]
    ]
    return _judge(pairs, "The Bayesian and classical answers", null)[1] if pairs else ""
