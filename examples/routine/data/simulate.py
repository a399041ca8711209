"""Write raw/records.csv: a laboratory's simulated routine results.

No value is a real patient's. A fifth of the patients are ill, and only they are tested again. The
healthy have a sodium of 135.7 to 144.3, an ALT of 9.0 to 36.8 in women and 12.7 to 52.2 in men, and
a CRP of up to 4.4.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS = 4000

rng = np.random.default_rng(5)
ill, male = rng.random(PATIENTS) < 0.2, rng.random(PATIENTS) < 0.5
patient = np.r_[np.arange(PATIENTS), rng.choice(np.flatnonzero(ill), 600)]


def scores():
    """In SDs from the healthy median, towards disease."""
    return rng.normal(size=len(patient)) + ill[patient] * rng.gamma(3, 1.1, len(patient))


crp = np.exp(0.8 * scores() + 0.17).round(1)
records = {
    "patient": [f"P{number + 1:04}" for number in patient],
    "sex": np.where(male[patient], "male", "female"),
    "sodium": (140 - 2.2 * scores()).round().astype(int),
    "alt": np.exp(np.where(male[patient], 3.25, 2.9) + 0.36 * scores()).round().astype(int),
    "crp": np.select([crp < 0.6, crp > 350], ["<0.6", ">350"], crp.astype(str)),
}
pd.DataFrame(records).to_csv(Path(__file__).parent / "raw/records.csv", index=False)
