"""A kind's own sentences, tables and checks, joined with what every section has."""

from collections.abc import Iterable, Mapping

from twinfer import formatting as fmt
from twinfer.bayes.facts import Exact, Sampling
from twinfer.present import posterior as bayes
from twinfer.present.rows import among, limit_check, missing_check
from twinfer.present.section import Check, Section, Table
from twinfer.present.view import View


def compose(
    view: View,
    *,
    question: str,
    finding: str,
    further: Iterable[str] = (),
    counted: str = "",
    methods: Iterable[str],
    conventions: Iterable[str] = (),
    paragraphs: Iterable[str] = (),
    tables: Iterable[Table | None] = (),
    checks: Iterable[Check | None] = (),
    references: Iterable[str] = (),
    posterior: Mapping[str, str] | None = None,
    leading: Mapping[str, str] | None = None,
    null: float | None = None,
) -> Section:
    """The answer is "Among WHOM, `finding`." and any `further` sentences. Empty parts drop out.

    `posterior` labels the sampled terms. Their table, the priors, the sampler and its check and
    references are added here, so the kind's `methods` end by giving the Bayesian model.
    So is the check that the priors do not sway them, or only the `leading` terms, named as in a
    sentence; `null` is those terms' value of no effect.
    """
    results, level = view.results, view.settings.confidence
    methods, conventions, references = list(methods), list(conventions), list(references)
    tables, checks = list(tables), [missing_check(view), limit_check(view), *checks]
    checks.append(bayes.unresolved_check(results))
    if results.has(Sampling):
        checks.append(bayes.prior_sensitivity(results, leading or posterior or {}, null))
        labels = {term: fmt.capital(label) for term, label in (posterior or {}).items()}
        methods.append(bayes.priors_used(results, posterior))
        tables.append(bayes.posterior_table(results, level, labels))
        if results.has(Exact):
            methods.append("The posterior was drawn exactly.")
        else:
            conventions.append(bayes.SAMPLER)
            checks.append(bayes.convergence_check(results))
            references += bayes.REFERENCES
        conventions.append(bayes.SUMMARIES)
    return Section(
        question,
        " ".join(filter(None, [f"Among {among(view, counted)}, {finding}.", *further])),
        " ".join(filter(None, methods)),
        list(filter(None, paragraphs)),
        [table for table in tables if table and table.rows],
        list(filter(None, checks)),
        list(filter(None, references)),
        list(filter(None, conventions)),
    )
