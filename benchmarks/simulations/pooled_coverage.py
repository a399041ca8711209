"""How often a model's 95% interval covers the truth: with 8 clusters, and with 30% missing.

Arguments: the number of samples, and optionally the start of the names of the designs to run.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from twinfer import kinds
from twinfer.config.dataset import DatasetSettings
from twinfer.regression.fitting import fit_model, model_step
from twinfer.results import Results
from twinfer.tables.frames import from_frame
from twinfer.tables.select import analysis_data


def clustered(rng: np.random.Generator, sizes: list[int], outcome: str) -> pd.DataFrame:
    """Four clusters in each arm, which has no effect."""
    site = np.repeat(np.arange(8), rng.permutation(sizes))
    x = rng.normal(size=len(site))
    level = 0.5 * x + rng.normal(0, 0.5, 8)[site]
    latent = level + rng.logistic(size=len(site))
    y = {
        "linear": level + rng.normal(size=len(site)),
        "logistic": latent > 0,
        "count": rng.poisson(np.exp(level)),
        "ordinal": np.digitize(latent, [-1, 0, 1]),
    }[outcome]
    return pd.DataFrame({"y": 1.0 * y, "x": x, "arm": np.where(site % 2, "b", "a"), "site": site})


def lose(rng: np.random.Generator, values: pd.Series, cause: pd.Series) -> pd.Series:
    """About 30%, the more often the higher the cause."""
    return values.mask(rng.random(len(values)) < expit((cause - cause.mean()) / cause.std() - 1))


def incomplete(rng: np.random.Generator, gaps: str, n: int = 200) -> pd.DataFrame:
    arm, x, helper = rng.random(n) < 0.5, rng.normal(size=n), rng.normal(size=n)
    table = pd.DataFrame({"arm": np.where(arm, "b", "a"), "x": x, "helper": helper})
    level = 0.5 * arm + 0.5 * x + 0.5 * arm * x * (gaps == "interaction")
    y = pd.Series(level + 0.7 * helper + 0.7 * rng.normal(size=n))
    if gaps == "binary":
        y = pd.Series(1.0 * (level + rng.logistic(size=n) > 0))
    if gaps == "outcome":
        return table.assign(y=lose(rng, y, table["helper"] * arm))
    if gaps == "factors":
        return table.assign(y=lose(rng, y, pd.Series(1.0 * arm)))
    return table.assign(y=y, x=lose(rng, table["x"], y))


def dropout(rng: np.random.Generator, n: int = 120) -> pd.DataFrame:
    """Those who did badly at one visit leave before the next: 30% of the outcomes in all."""
    arm, steps = np.arange(n) % 2, np.arange(4)
    y = rng.multivariate_normal(np.zeros(4), 0.7 ** abs(steps[:, None] - steps), n)
    y += np.outer(arm, steps / 3)
    left = rng.random((n, 3)) < expit(y[:, :3] - 1.55)
    y[:, 1:][left.cumsum(axis=1) > 0] = np.nan
    columns = {"id": np.arange(n), "arm": np.where(arm, "b", "a")}
    table = pd.DataFrame({name: own.repeat(4) for name, own in columns.items()})
    return table.assign(visit=np.tile(list("pqrs"), n), y=y.ravel())


EQUAL, UNEQUAL = [25] * 8, [8, 10, 14, 18, 24, 32, 42, 52]
CLUSTER = {"formula": "y ~ arm + x", "cluster": "site"}
IMPUTE = {"formula": "y ~ arm + x", "impute": {"sets": 20, "using": "helper"}}
# By name: the table, the kind, its settings, and a term with its true value.
DESIGNS = {
    f"8 clusters, {spread} sizes, {kind}": (
        lambda rng, sizes=sizes, kind=kind: clustered(rng, sizes, kind),
        kind,
        CLUSTER,
        "arm[b]",
        0,
    )
    for spread, sizes in (("equal", EQUAL), ("unequal", UNEQUAL))
    for kind in ("linear", "logistic", "count", "ordinal")
} | {
    f"missing: {gaps}": (
        lambda rng, gaps=gaps: incomplete(rng, gaps),
        kind,
        IMPUTE | own,
        term,
        0.5,
    )
    for gaps, kind, own, term in (
        ("outcome", "linear", {}, "arm[b]"),
        ("covariate", "linear", {}, "x"),
        ("interaction", "linear", {"formula": "y ~ arm * x"}, "arm[b]:x"),
        ("binary", "logistic", {}, "x"),
        ("factors", "linear", {"formula": "y ~ arm", "impute": 20}, "arm[b]"),
    )
}
DESIGNS["missing: dropout"] = (
    dropout,
    "linear",
    {"formula": "y ~ arm * visit", "cluster": "id", "impute": 20},
    "arm[b]:visit[s]",
    1,
)


def simulate(name: str, samples: int) -> str:
    make, kind, given, term, truth = DESIGNS[name]
    settings = kinds.settings_class(f"{kind}_model")(kind=f"{kind}_model", data="table", **given)
    family_of = kinds.load(settings.kind, "classical").family_of

    @model_step(family_of)
    def coefficients(data, settings, seed):
        return Results({"all": fit_model(family_of, data, settings).fit.coefficients()})

    rows = []
    for seed in np.random.SeedSequence(1).spawn(samples):
        table = from_frame(make(np.random.default_rng(seed)), DatasetSettings(path="table"))
        rows.append(coefficients(analysis_data(table, settings), settings, seed)["all"].loc[term])
    found = pd.DataFrame(rows)
    covered = ((found["lower"] <= truth) & (truth <= found["upper"])).mean()
    spread = found["estimate"].std()
    bias, errors = found["estimate"].mean() - truth, np.sqrt((found["std_error"] ** 2).mean())
    return f"{name}: {covered:.1%}; bias {bias / spread:+.2f} SDs; SE/SD {errors / spread:.2f}"


if __name__ == "__main__":
    for name in DESIGNS:
        if name.startswith("".join(sys.argv[2:])):
            print(simulate(name, int(sys.argv[1])), flush=True)
