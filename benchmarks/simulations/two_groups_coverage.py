"""How often the default 95% credible interval of a difference covers it, in tiny groups."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.kinds.two_groups import posterior
from twinfer.kinds.two_groups.settings import Settings
from twinfer.results import Results

SAMPLES = 500
# The sizes of the groups, and the second group's SD as a multiple of the first's.
DESIGNS = [(2, 2, 1), (3, 3, 1), (5, 5, 1), (20, 2, 30), (20, 3, 30), (5, 5, 30)]
SETTINGS = Settings(kind="two_groups", data="table", outcome="y", group="arm")


def covers(first: int, second: int, ratio: float, seed: np.random.SeedSequence) -> bool:
    rng = np.random.default_rng(seed.spawn(1)[0])
    y = np.append(rng.normal(0, 1, first), rng.normal(0, ratio, second))
    arm = pd.Categorical(np.repeat(["a", "b"], [first, second]))
    data = Data(pd.DataFrame({"y": y, "arm": arm}), "table", len(y))
    row = posterior.sample(lambda: data, SETTINGS, seed, Results()).row(
        "posterior", term="difference"
    )
    return row["lower"] <= 0 <= row["upper"]


if __name__ == "__main__":
    for design in DESIGNS:
        seeds = np.random.SeedSequence(design).spawn(SAMPLES)
        print(design, f"{np.mean([covers(*design, seed) for seed in seeds]):.1%}", flush=True)
