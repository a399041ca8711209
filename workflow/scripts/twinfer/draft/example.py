"""A small simulated trial, wide and coded as sheets are, for a study started without a table."""

import numpy as np
import pandas as pd

EXAMPLE_NAME = "simulated_trial.csv"
_PATIENTS = 120


def example_csv() -> str:
    random = np.random.default_rng(1)
    active = random.permutation(_PATIENTS) % 2
    age = random.normal(58, 10, _PATIENTS)
    usual = random.normal(152 + 0.3 * (age - 58), 9)
    columns = {
        "patient": 101 + np.arange(_PATIENTS),
        "arm (0=placebo, 1=active)": active,
        "sex": random.integers(1, 3, _PATIENTS),
        "age": age,
        "sbp_baseline": random.normal(usual, 6),
        "sbp_week4": random.normal(usual - 2 - 4 * active, 6),
        "sbp_week12": random.normal(usual - 2 - 7 * active, 6),
        "side_effect": random.random(_PATIENTS) < 0.15 + 0.15 * active,
    }
    return pd.DataFrame(columns).round().astype(int).to_csv(index=False, lineterminator="\n")
