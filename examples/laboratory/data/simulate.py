"""Write raw/: a laboratory's month of sheets, all simulated. No value is a real patient's.

The new analyser reads creatinine 4% high with a CV of 3%, and is as precise as its maker claims
but for calcium. The new troponin assay separates better than the old. The resistant cell line needs
five times the dose, and the knockout does not respond. Compounds B, D and E lower IL-6.
"""

from pathlib import Path

import numpy as np
import pandas as pd

RAW = Path(__file__).parent / "raw"

rng = np.random.default_rng(4)


def scatter(cv, size):
    return rng.normal(1, cv, size)


def save(name, table):
    pd.DataFrame(table).to_csv(RAW / f"{name}.csv", index=False, lineterminator="\n")


true = np.exp(rng.normal(np.log(115), 0.65, 80)).clip(35)
protein = rng.choice(4, 80, p=[0.4, 0.25, 0.2, 0.15]) + rng.normal(0, 0.28, (2, 80))
by_eye, by_reader = np.array(["negative", "trace", "1+", "2+"])[
    protein.round().clip(0, 3).astype(int)
]
save(
    "comparison",
    {
        "Specimen": [f"S{number:03}" for number in range(1, 81)],
        "Current": (true * scatter(0.03, 80)).round(),
        "New": (1.04 * true * scatter(0.03, 80)).round(),
        "Strip by eye": by_eye,
        "Strip by reader": by_reader,
    },
)

# Five replicates a day for five days. One well was short of sample.
controls = []
for level, mean, cv in [("low", 62, 0.02), ("medium", 160, 0.014), ("high", 520, 0.011)]:
    for day in range(1, 6):
        results = (mean * scatter(0.7 * cv, 1) * scatter(cv, 5)).round(1)
        controls.append(
            {"Control": level, "Day": day} | {f"Rep {n}": v for n, v in enumerate(results, 1)}
        )
controls[7]["Rep 4"] = np.nan
save("replicates", controls)

# Two runs a day in duplicate for twenty days.
runs = pd.MultiIndex.from_product([range(1, 21), ["am", "pm"], [1, 2]], names=["Day", "Run", "Cup"])
panel = runs.to_frame(index=False)
for name, mean, cv in [("Glucose", 5.6, 0.012), ("Urea", 7.1, 0.018), ("Calcium", 2.35, 0.016)]:
    drift = scatter(0.6 * cv, 20).repeat(4) * scatter(0.4 * cv, 40).repeat(2)
    panel[name] = (mean * drift * scatter(cv, 80)).round(2)
save("panel", panel)

infarct = rng.random(240) < 0.25
injury = rng.normal(1.9 + 2.1 * infarct, 0.8 + 0.3 * infarct)
save(
    "troponin",
    {
        "Infarction": np.where(infarct, "yes", "no"),
        "New assay": np.exp(injury + rng.normal(0, 0.15, 240)).round(1),
        "Old assay": np.exp(0.8 * injury + 1 + rng.normal(0, 0.65, 240)).round(),
    },
)

male, age = rng.random(640) < 0.5, rng.integers(18, 80, 640)
save(
    "donors",
    {
        "Sex": np.where(male, "male", "female"),
        "Age": age,
        "Creatinine": ((60 + 17 * male + 0.12 * age) * rng.lognormal(0, 0.14, 640)).round(),
        "Urea": ((3.3 + 0.6 * male + 0.03 * age) * rng.lognormal(0, 0.22, 640)).round(1),
        "Calcium": rng.normal(2.36, 0.09, 640).round(2),
    },
)

doses = np.array([0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10000])
lines = {"parental": 25, "resistant": 125, "knockout": np.inf}
wells = [
    {"Line": line, "Dose": dose}
    | {
        f"Well {n}": round(5 + 95 / (1 + (dose / ec50) ** 1.2) + rng.normal(0, 4), 1)
        for n in (1, 2, 3)
    }
    for line, ec50 in lines.items()
    for dose in doses
]
save("viability", wells)

effects = {"vehicle": 1, "A": 1, "B": 0.7, "C": 0.95, "D": 0.45, "E": 0.6}
plates = []
for run in range(1, 5):
    level = 800 * rng.lognormal(0, 0.25)
    for compound, effect in effects.items():
        found = level * effect * rng.lognormal(0, 0.1) * rng.lognormal(0, 0.08, 3)
        plates.append(
            {"Run": run, "Compound": compound}
            | {f"Well {n}": round(v) for n, v in enumerate(found, 1)}
        )
save("bench", plates)
