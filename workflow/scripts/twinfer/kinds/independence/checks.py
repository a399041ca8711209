"""Whether a screen's answer can be trusted."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.kinds.independence.phrases import Screen
from twinfer.kinds.independence.settings import SPARSE_BELOW
from twinfer.present.posterior import under
from twinfer.present.section import Check
from twinfer.present.sentences import quote

# A gap matters once it is this share of the interval's width.
_MATERIAL = 0.1


def checks(screen: Screen) -> Iterator[Check]:
    view, tests = screen.view, screen.tests
    for feature, reason in view.results["set_aside"].to_numpy():
        if feature in screen.layout.unreadable:
            yield Check(f"{fmt.capital(view.label(feature))} could not be read", False, reason)
    cut = tests[tests["feature"].isin(screen.layout.cuts)]
    if len(few := cut[cut["n"] < 2 * SPARSE_BELOW * cut["levels"]]):
        text = (
            "With so few rows, cutting numbers into groups hides all but the largest effects "
            f"({screen.names(few, most=4)}). Compare the numbers themselves between the outcome's "
            "levels, with two_groups or a linear_model."
        )
        yield Check("Few rows", False, text)
    if screen.strata:
        yield from _strata_checks(screen)
    _, *posteriors = screen.rate_estimates(screen.rates(screen.leader.feature)).values()
    if len(posteriors) > 1:
        apart, text = disagreement(list(combinations(posteriors, 2))), "are nearly the same under"
        text = f"depend on the priors, {apart}. Report each" if apart else f"{text} each set"
        rates = f"The rates by {view.label(screen.leader.feature)}"
        yield Check("Sensitivity to the priors", not apart, f"{rates} {text}.")


def _strata_checks(screen: Screen) -> Iterator[Check]:
    tests = screen.tests
    thin, varied = tests[tests["n_conditional"] < tests["n"] / 4], "lie in strata where both vary"
    text = f"For every feature and the outcome, at least a quarter of the rows {varied}."
    if len(thin):
        text = (
            f"For {screen.names(thin, most=5)} and the outcome, under a quarter of the rows "
            f"{varied}. Adjust for fewer and coarser columns, or use a logistic_model."
        )
    yield Check("Information within strata", thin.empty, text)
    if len(sparse := tests[tests["found"] & tests["sparse"]]):
        text = (
            f"For {screen.names(sparse, most=5)}, an expected count is under 5, so the p-value "
            "within strata is only approximate. Merge or leave out the rare levels."
        )
        yield Check("Sparse tables", False, text)


def disagreement(series: Sequence[tuple[list[Estimate], list[Estimate]]]) -> str:
    """The two rates that lie furthest apart, if that matters. Neither has Monte Carlo error."""
    pair = max((pair for both in series for pair in zip(*both, strict=True)), key=_gap)
    each = [f"{quote(e)} {under(e.prior) if e.prior else 'as observed'}" for e in pair]
    return f"most for “{pair[0].term}”: {fmt.listing(each)}" * (_gap(pair) >= _MATERIAL)


def _gap(pair: tuple[Estimate, ...]) -> float:
    largest = max(abs(a - b) for a, b in zip(pair[0].span, pair[1].span, strict=True))
    return largest / (max(found.upper - found.lower for found in pair) or 1.0)
