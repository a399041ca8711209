"""Which coefficients a set of priors names. Light enough for `twinfer check`."""

from collections.abc import Sequence

from twinfer.bayes.prior_spec import Prior
from twinfer.config.model import ModelPriors, ModelSettings, NormalModelPriors
from twinfer.errors import UserError, suggestion
from twinfer.formatting import count
from twinfer.formula.terms import INTERCEPT
from twinfer.names import fold

_SPREADS = {"sigma": "the residual SD", "sd": "each random SD", "dispersion": "the dispersion"}


def _spelt(typed: str, names: Sequence[str]) -> str | None:
    """Levels may differ in case alone, so an exact match comes first."""
    if typed in names:
        return typed
    return next((name for name in names if fold(name) == fold(typed)), None)


def require_known_terms(names: Sequence[str], settings: ModelSettings) -> None:
    others = [name for name in names if name != INTERCEPT]
    for set_name, priors in settings.priors.items():
        for typed in priors.coefficients if isinstance(priors.coefficients, dict) else ():
            if not _spelt(typed, others):
                raise UserError(
                    f'"{typed}" is not among the coefficients besides the intercept. '
                    + (suggestion(typed, others) or "Remove this prior."),
                    f"priors.{set_name}.coefficients",
                )


def given_priors(names: Sequence[str], priors: ModelPriors) -> dict[str, Prior]:
    """By coefficient, leaving out those that take the default."""
    if isinstance(priors.coefficients, dict):
        given = {_spelt(typed, names): prior for typed, prior in priors.coefficients.items()}
    else:
        given = dict.fromkeys(names, priors.coefficients) if priors.coefficients else {}
    chosen = {**given, INTERCEPT: priors.intercept}
    return {name: prior for name in names if (prior := chosen.get(name))}


def described(terms: Sequence[str], settings: ModelSettings, name: str) -> dict[str, Prior | str]:
    """The user's priors of one set by what they are on, as the methods list them."""
    priors = settings.prior_sets().get(name, ModelPriors())
    first = "each threshold" if terms[0].startswith("threshold[") else "the intercept"
    given = given_priors([term for term in terms if term != INTERCEPT], priors)
    if given and isinstance(priors.coefficients, Prior):
        given = {"each coefficient": priors.coefficients}
    spreads = {on: getattr(priors, key, None) for key, on in _SPREADS.items()}
    found = {first: priors.intercept, **given, **({} if settings.cluster else spreads)}
    return {on: prior for on, prior in found.items() if prior}


def require_proper(set_name: str, priors: NormalModelPriors, names: Sequence[str], n: int) -> None:
    """Far out, σ's posterior falls as its prior times σ^-(n − flat coefficients).

    Its variance, and so each coefficient's, is finite only if that is faster than σ^-3.
    """
    flat = sum(not prior.proper for prior in given_priors(names, priors).values())
    if priors.sigma and n - flat + priors.sigma.tail_power <= 3:
        raise UserError(
            f"With {priors.sigma} for sigma and flat priors on {count(flat, 'coefficient')}, "
            f"{count(n, 'row')} leave the posterior improper or without a finite mean and SD. "
            'Leave sigma out to use the default, or give it a prior such as "half_normal(10)".',
            f"priors.{set_name}",
        )
