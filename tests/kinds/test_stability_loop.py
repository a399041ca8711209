"""The batched procedure against a plain statsmodels loop on the same, expanded, resamples."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS

from twinfer.data import Data
from twinfer.kinds.stability.model import build_model
from twinfer.kinds.stability.procedure import full_fit, repeat
from twinfer.kinds.stability.settings import Settings
from twinfer.progress import Progress
from twinfer.resampling.engine import Units, count_batches

SELECTIONS = ["significance", "backward_aic", "backward_bic", "backward_p"]


def table(family, n, rare):
    rng = np.random.default_rng(3)
    x, z, noise = rng.normal(size=(3, n))
    group = np.where(np.arange(n) < rare, "a", rng.choice(["b", "c"], n))
    signal = 0.5 * x + 0.5 * x * (group == "c") + 0.4 * (group == "b")
    y = 100 + signal + rng.standard_t(4, n)
    if family == "binomial":
        y = pd.Categorical(np.where(signal > rng.logistic(size=n), "yes", "no"))
    columns = {"x": 20 + 3 * x, "z": x + 0.6 * z, "noise": noise}
    return pd.DataFrame({"y": y, "g": pd.Categorical(group), **columns})


class Loop:
    """What one would write by hand: refit every candidate on the resample's own rows."""

    def __init__(self, design, rows, settings):
        self.design, self.settings, self.terms = design, settings, design.formula.terms
        self.binomial = settings.family == "binomial"
        self.x = design.matrix(rows)
        self.y = (rows.y == "yes").to_numpy(float) if self.binomial else rows.y.to_numpy()
        self.dropped = np.zeros(len(rows), bool)
        if settings.outliers:
            self.dropped = np.abs(self.studentized()) > settings.outliers.threshold
        self.x, self.y = self.x[~self.dropped], self.y[~self.dropped]

    def fit(self, terms):
        columns = []
        for at, coefficient in enumerate(self.design.coefficients):
            wanted = coefficient.term is None or coefficient.term in terms
            if wanted and np.linalg.matrix_rank(self.x[:, [*columns, at]]) > len(columns):
                columns.append(at)
        x = self.x[:, columns]
        fitted = GLM(self.y, x, Binomial()).fit() if self.binomial else OLS(self.y, x).fit()
        return fitted, fitted.deviance if self.binomial else fitted.ssr, columns

    def studentized(self):
        fitted, *_ = self.fit(self.terms)
        if self.binomial:
            h = fitted.get_hat_matrix_diag()
            values = np.sqrt(fitted.resid_deviance**2 + h * fitted.resid_pearson**2 / (1 - h))
        else:
            influence = fitted.get_influence()
            h, values = influence.hat_matrix_diag, influence.resid_studentized_external
        return np.where(h < 1 - 1e-9, values, 0)

    def test(self, terms, term, error):
        (_, loss, columns), (_, reduced, fewer) = self.fit(terms), self.fit(terms - {term})
        df, rise, n = len(columns) - len(fewer), reduced - loss, len(self.y)
        if self.binomial:
            return df, stats.chi2.sf(rise, df), rise
        p = stats.f.sf(rise / max(df, 1) / error.scale, df, error.df_resid)
        return df, p, n * np.log(reduced / loss)

    def select(self):
        held, rule = set(self.terms), self.settings.selection
        if rule == "significance":
            full, above = self.fit(held)[0], self.design.formula.containing
            p = {t: self.test(held - set(above(t)), t, full)[1] for t in self.terms}
            return {t for t in held if any(p[u] < self.settings.alpha for u in [t, *above(t)])}
        penalty = np.log(len(self.y)) if rule == "backward_bic" else 2
        while held:
            current, urges = self.fit(held)[0], {}
            for at, term in enumerate(self.terms):
                if term in held and not any(other.contains(term) for other in held):
                    df, p, rise = self.test(held, term, current)
                    urge = p - self.settings.alpha if rule == "backward_p" else penalty * df - rise
                    urges[term] = urge if df else 1000 + at
            if max(urges.values()) <= 0:
                break
            held.remove(max(urges, key=urges.get))
        return held


def compare(frame, resamples, **given):
    settings = Settings(kind="stability", data="d", formula="y ~ g*x + z + noise", **given)
    model = build_model(Data(frame, "d", len(frame)), settings)
    seed, units = np.random.SeedSequence(1), Units.rows(len(frame))
    draws = (count_batches(units, resamples, seed, s) for s in ("ordinary", "subsample"))
    counts = np.vstack([batch for batches in draws for batch in batches])
    batched = repeat(full_fit(model, settings), [counts], settings, Progress(1, ""))
    dropped = np.zeros(len(frame))
    assert batched.selected.shape[1] == len(counts)
    for at, weights in enumerate(counts):
        drawn = np.repeat(np.arange(len(frame)), weights.astype(int))
        with warnings.catch_warnings(action="ignore"):
            loop = Loop(model.design, frame.iloc[drawn], settings)
            held = loop.select()
            fitted, _, columns = loop.fit(held)
        assert batched.selected[:, at].tolist() == [term in held for term in loop.terms]
        assert batched.lost_level[at] == (np.linalg.matrix_rank(loop.x) < loop.x.shape[1])
        assert batched.separated[at] == (loop.binomial and fitted.bse.max() > 300)
        expected = np.zeros(model.design.width)
        expected[columns] = fitted.params
        exists = ~np.isnan(batched.coefficients[:, at])
        assert exists.all() or batched.lost_level[at] or batched.separated[at]
        assert batched.coefficients[exists, at] == pytest.approx(expected[exists], 1e-5, 1e-5)
        dropped[np.unique(drawn[loop.dropped])] += 1
    assert batched.dropped.tolist() == dropped.tolist()
    return batched


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("rare", [2, 15])
def test_linear_models(selection, rare):
    frame = table("gaussian", 60, rare)
    batched = compare(frame, 12, selection=selection, outliers={"threshold": 2.5}, alpha=0.15)
    assert batched.dropped.any()
    assert batched.lost_level.any() == (rare == 2)
    assert len(np.unique(batched.selected, axis=1).T) > 3


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("rare", [3, 50])
def test_logistic_models(selection, rare):
    frame = table("binomial", 160, rare)
    given = {"selection": selection, "outliers": {"threshold": 2.1}, "alpha": 0.15}
    batched = compare(frame, 4, family="binomial", **given)
    assert batched.dropped.any()
    assert len(np.unique(batched.selected, axis=1).T) > 1


@pytest.mark.parametrize("n", [60, 400, 20_000])
def test_a_logistic_refit_is_spared_only_within_true_bounds(n):
    frame = table("binomial", n, n // 3)
    settings = Settings(kind="stability", data="d", formula="y ~ g + x + noise", family="binomial")
    model = build_model(Data(frame, "d", n), settings)
    counts = next(count_batches(Units.rows(n), 40, np.random.SeedSequence(1), batch=40))
    fits = full_fit(model, settings).refitted(counts)
    for term in range(3):
        columns = np.flatnonzero(model.owner == term)
        rise = fits.without(columns)[0] - fits.loss
        free = fits.bounds(columns, lambda least, most, df: df < 0)
        narrowed = fits.bounds(columns, lambda least, most, df: df > 0)
        for least, most, _ in free, narrowed:
            assert ((least <= rise) & (rise <= most)).all()
        assert np.median(narrowed[1] - narrowed[0]) < 0.1
    assert (free[1] < 1.5 * free[0] + 0.01).all() == (n == 20_000)
