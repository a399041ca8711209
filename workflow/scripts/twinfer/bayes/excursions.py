"""Putting the moments from `stats.excursions` in `posterior.csv`."""

from collections.abc import Sequence

import numpy as np

from twinfer.bayes.facts import Reweighted
from twinfer.bayes.heavy_tails import Moments
from twinfer.errors import UserError
from twinfer.results import Results, as_facts

_LARGEST_ERROR = 0.03
# Draws whose mean is off by this many SDs have missed 1% of the posterior, which moves the limits.
_LARGEST_SHIFT = 0.1


def correct_moments(sampled: Results, name: str, terms: Sequence[str], moments: Moments) -> None:
    """Replace these terms' means and SDs under one set of priors, or refuse the posterior."""
    table = sampled["posterior"]
    own = (table["prior"] == name) & table["term"].isin(terms)
    means, sds = moments.of(np.eye(len(terms))).T
    allowed = (_LARGEST_SHIFT + 2 * moments.error) * sds
    if not (
        moments.error < _LARGEST_ERROR and (abs(table["estimate"][own] - means) < allowed).all()
    ):
        raise UserError(
            f'The posterior under the priors "{name}" is unresolved, so it is not reported. Its '
            "student_t priors are far narrower than the data suggest, which splits it into more "
            "modes than can be sampled. Check that they are in the units of the terms, and widen "
            "them or use normal priors.",
            f"priors.{name}",
        )
    table.loc[own, ["estimate", "sd", "mcse"]] = np.c_[means, sds, moments.error * sds]
    sampled.facts.update(as_facts(Reweighted()))
