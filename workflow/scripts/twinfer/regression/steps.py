"""Round steps of a model's covariates, over which their effects read well."""

import math

import numpy as np
import pandas as pd

from twinfer.formula.design import Design, evaluate


def typical_spread(values: np.ndarray) -> float:
    """The SD, or the IQR's estimate of it where a few far values make the SD larger."""
    first, third = np.quantile(values, [0.25, 0.75])
    return min(values.std(), (third - first) / 1.35 or np.inf)


def round_steps(design: Design, frame: pd.DataFrame) -> dict[str, float]:
    """By covariate, the largest power of ten within two SDs; never part of a whole number."""
    steps = {}
    for variable in design.formula.variables:
        if variable.column not in design.levels:
            values, step = evaluate(variable, frame), 1.0
            if np.ptp(values) and not (variable.transform or "").startswith("log"):
                step = 10.0 ** math.floor(math.log10(2 * typical_spread(values)))
            whole = step < 1 and (values == np.round(values)).all()
            steps[variable.name] = 1.0 if whole else step
    return steps
