"""Write data/raw/asthma.csv: a simulated trial of an inhaler in 180 people with asthma.

It lowers the rate of attacks by 40%, and raises the odds of better control 2.5 times.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PEOPLE = 180

rng = np.random.default_rng(3)
arm = rng.permutation(PEOPLE) % 2
age = rng.normal(44, 13, PEOPLE).clip(18, 80).round()
years = np.minimum(rng.uniform(0.3, 4, PEOPLE), 2).round(2)
rate = 1.6 * 0.6**arm * np.exp(0.01 * (age - 44)) * rng.gamma(2, 0.5, PEOPLE)
control = np.digitize(np.log(2.5) * arm + rng.logistic(size=PEOPLE), [-1, 0.3, 1.8]) + 1
people = pd.DataFrame(
    {"patient": range(1, PEOPLE + 1), "arm": arm, "age": age.astype(int), "years": years}
    | {"attacks": rng.poisson(rate * years), "control": control}
)
people.to_csv(Path(__file__).parent / "raw" / "asthma.csv", index=False)
