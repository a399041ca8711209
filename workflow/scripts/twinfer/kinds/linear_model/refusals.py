"""Data that a linear model cannot use."""

from itertools import compress

from twinfer.data import Data
from twinfer.formula.aliasing import independent_columns
from twinfer.kinds.linear_model.settings import Settings
from twinfer.regression.families.mixed.grouping import check_random, check_visits
from twinfer.regression.priors import require_proper
from twinfer.regression.refusals import checked_design, numeric_outcome


def check(data: Data, settings: Settings) -> None:
    design = checked_design(data, settings, most=None)
    outcome = numeric_outcome(data, design)
    check_random(data, design.formula, outcome)
    if settings.repeated:
        check_visits(data, settings.repeated)
    # With more rows than this, no prior leaves the posterior improper.
    if settings.sampled and design.width < len(data.frame) <= design.width + 3:
        kept = independent_columns(design.matrix(data.frame), intercept=design.formula.intercept)
        for name, priors in settings.priors.items():
            require_proper(name, priors, list(compress(design.names, kept)), len(data.frame))
