"""Write raw/export.csv: a simulated trial of a discharge programme for people with COPD.

No value is a real patient's. The programme halves the odds of readmission, lowers the hazard of an
exacerbation by 30% and the symptom score by up to 3 points, and adds 25 m to the walk. It has no
effect on death, lung function or falls, and the same effect in every subgroup.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

SCREENED = 780
MONTHS = (1, 3, 6)

rng = np.random.default_rng(11)


def happens(probability):
    return (rng.random(SCREENED) < probability).astype(int)


site = rng.choice([1, 2, 3, 4], SCREENED, p=[0.35, 0.3, 0.2, 0.15])
excluded = rng.choice([0, 1, 2, 3], SCREENED, p=[0.77, 0.12, 0.08, 0.03])
randomised = excluded == 0
arm = np.zeros(SCREENED, int)
for centre in np.unique(site):
    members = np.flatnonzero(randomised & (site == centre))
    arm[members] = rng.permutation(len(members)) % 2

age = rng.normal(68, 9, SCREENED).clip(41, 92)
severity = rng.normal(size=SCREENED)
admitted_before = happens(expit(-0.6 + 0.6 * severity))
fev1 = (48 - 9 * severity + rng.normal(0, 9, SCREENED)).clip(16, 79)
usual_score = 21 + 3 * severity + rng.normal(0, 3.5, SCREENED)
scores = {0: rng.normal(usual_score, 2.5)}
slope = rng.normal(0, 0.4, SCREENED)
for month, benefit in zip(MONTHS, (1, 2.2, 3), strict=True):
    scores[month] = rng.normal(usual_score - 1.5 + slope * month - benefit * arm, 2.5)

frailty = np.exp(0.35 * severity + 0.02 * (age - 68))
death = rng.exponential(3200 / frailty)
exacerbation = rng.exponential(520 / (frailty * 0.7**arm))
# Those who felt worse at one visit are likelier to leave before the next.
leaves = np.full(SCREENED, np.inf)
for last, month in zip((0, *MONTHS), MONTHS, strict=False):
    goes = happens(expit(-3.5 + 0.12 * (scores[last] - 20))).astype(bool) & np.isinf(leaves)
    leaves[goes] = rng.uniform(30 * last, 30 * month, goes.sum())
ends = np.minimum(leaves, 365)
followed = np.minimum(ends, death)
first = np.column_stack([ends, exacerbation, death])

risk = expit(-1.1 + np.log(0.5) * arm + 0.7 * admitted_before + 0.4 * severity + 0.02 * (age - 68))
baseline = {
    "arm": arm,
    "sex": rng.integers(1, 3, SCREENED),
    "age": age,
    "bmi": rng.lognormal(3.25, 0.18, SCREENED),
    "smoking": rng.choice([1, 2, 3], SCREENED, p=[0.08, 0.57, 0.35]),
    "admitted_before": admitted_before,
    "fev1_0": fev1,
    "score_0": scores[0].clip(0, 40),
    "received": happens(np.where(arm, 0.95, 0.99)),
    "left": np.select([followed >= 90, death < leaves, happens(0.6) == 1], [0, 3, 1], 2),
}
at_90_days = {
    "readmitted": happens(risk),
    "emergency": happens(expit(-0.7 - 0.45 * arm + 0.4 * severity)),
    "steroids": happens(expit(-0.3 - 0.25 * arm + 0.5 * severity)),
    "antibiotics": happens(expit(-0.2 - 0.15 * arm + 0.3 * severity)),
    "fall": happens(0.06),
    "walk": rng.normal(330 + 25 * arm - 30 * severity - 2 * (age - 68), 65).clip(60),
    "fev1_3": rng.normal(fev1 + 2, 5).clip(14, 85),
    "anxiety": rng.binomial(21, expit(rng.normal(-0.7 - 0.15 * arm + 0.2 * severity, 0.6))),
}
after = pd.DataFrame(baseline).join(pd.DataFrame(at_90_days)[followed >= 90])
for month in MONTHS:
    after[f"score_{month}"] = np.where(followed >= 30 * month, scores[month].clip(0, 40), np.nan)
after["days"], after["status"] = np.ceil(first.min(axis=1)), first.argmin(axis=1)

export = pd.DataFrame({"patient": 1001 + np.arange(SCREENED), "site": site, "excluded": excluded})
export["randomised"] = randomised.astype(int)
rounded = after.round().astype("Int64").assign(bmi=after["bmi"].round(1))
export = export.join(rounded[randomised])
export.to_csv(Path(__file__).parent / "raw" / "export.csv", index=False)
