"""Risks standardised over the rows analysed, with their differences and ratios.

statsmodels' marginal effects have no ratio, and change a factor's columns without its interactions.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, logit, roots_hermitenorm

from twinfer.bayes.estimates import summarise_draws
from twinfer.estimates import NUMBERS
from twinfer.formula.design import Design
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.regression.facts import SIMULTANEOUS, Effect
from twinfer.regression.fitted import Fitted, wald
from twinfer.regression.margins import claim_probabilities, margin_table
from twinfer.regression.means import largest_of, with_simultaneous
from twinfer.results import Results

_MOST_LEVELS = 12
_SAMPLED_ROWS = 200
_MOST_DRAWS = 12_000
_LIMITS = ["estimate", "lower", "upper"]
_KEYS = ["contrast", "level", "reference"]


def standardise(
    fit: Fitted, contrasts: pd.DataFrame, settings: Settings, totals: pd.DataFrame | None = None
) -> Results:
    """Every row is given each level of the focus in turn. Limits are by the delta method.

    That fails at a level whose `totals` show one outcome only. Its contrasts get no limits, and
    take their p from the odds ratio, which tests the same hypothesis.
    """
    basis, design = fit.basis, fit.basis.design
    focus = next(iter(settings.focus_first(design.formula.predictors)), "")
    levels = pd.Index(design.levels.get(focus, []))
    contrasts = contrasts[contrasts["factor"] == focus].reset_index(drop=True)
    pairs = contrasts[_KEYS]
    if pairs.empty or (len(levels) > _MOST_LEVELS and settings.measure == "odds_ratio"):
        return Results()
    coefficients, weights = _coefficients(fit), basis.counts / basis.n
    risks, slopes = _average(_rows(design, basis.patterns, focus), weights, coefficients, fit)
    odds = _delta(fit, logit(risks), slopes / (risks * (1 - risks))[:, None])
    tables = {"risks": pd.DataFrame({"group": levels, **expit(odds[_LIMITS])})}
    later, earlier = (levels.get_indexer(pairs[end]) for end in _KEYS[1:])
    scales = {
        "risk_difference": (risks, slopes),
        "risk_ratio": (np.log(risks), slopes / risks[:, None]),
    }
    uniform = [] if totals is None else uniform_levels(totals, focus)
    parts, unsound = [], pairs[_KEYS[1:]].isin(uniform).any(axis=1)
    for measure, (values, gradients) in scales.items():
        rows = gradients[later] - gradients[earlier]
        table = pairs.assign(measure=measure, **_delta(fit, values[later] - values[earlier], rows))
        table.loc[unsound, table.columns.difference([*_KEYS, "measure", "estimate"])] = np.nan
        largest = largest_of(fit, rows, len(levels), control=settings.contrasts == "control")
        if settings.claims and measure == settings.measure:
            tables["margins"] = margin_table(table, largest, settings.claims, fit.confidence)
        table = with_simultaneous(table, largest, fit.confidence)
        if unsound.any():
            table.loc[unsound, "p_adjusted"] = contrasts["p_value"]
        parts.append(_as_reported(table))
    tables["effects"] = pd.concat(parts, ignore_index=True)
    return Results(tables, arrays=_for_posterior(fit, focus, coefficients, risks, slopes))


def uniform_levels(totals: pd.DataFrame, factor: str) -> list[str]:
    """Those with no events, or only events."""
    uniform = (totals["events"] == 0) | (totals["events"] == totals["n"])
    return totals.loc[uniform & (totals["factor"] == factor), "level"].tolist()


def leading_effects(settings: Settings, fit: Fitted, effects: list[Effect]) -> pd.DataFrame:
    """These contrasts in the chosen measure, a ratio's as a logarithm, with the quoted limits."""
    pairs = pd.DataFrame(
        [(e.column, e.name, *e.levels) for e in effects if e.levels], columns=["factor", *_KEYS]
    )
    table = standardise(fit, pairs, settings).rows("effects", measure=settings.measure)
    table = table.assign(**{own: table[name] for own, name in SIMULTANEOUS.items()})
    if settings.measure == "risk_ratio":
        table[_LIMITS] = np.log(table[_LIMITS])
    return table.rename(columns={"contrast": "effect"})[["effect", *NUMBERS]]


def subgroup_effects(
    measure: str, fit: Fitted, effects: list[Effect]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each standardised over its own subgroup's rows, a ratio as a logarithm; and the gradients."""
    basis, values, gradients = fit.basis, [], []
    for effect in effects:
        [(by, level)] = effect.within.items()
        own, levels = (basis.patterns[by] == level).to_numpy(), basis.design.levels[effect.column]
        matrices = _rows(basis.design, basis.patterns[own], effect.column)
        weights = basis.counts[own] / basis.counts[own].sum()
        risks, slopes = _average(matrices, weights, _coefficients(fit), fit)
        if measure == "risk_ratio":
            risks, slopes = np.log(risks), slopes / risks[:, None]
        later, earlier = map(levels.index, effect.levels or ())
        values.append(risks[later] - risks[earlier])
        gradients.append(slopes[later] - slopes[earlier])
    return _delta(fit, np.array(values), np.array(gradients)), np.array(gradients)


def _coefficients(fit: Fitted) -> np.ndarray:
    coefficients = np.zeros(fit.basis.design.width)
    coefficients[fit.basis.kept] = fit.basis.functionals @ fit.point[: fit.basis.rank]
    return coefficients


def _rows(design: Design, frame: pd.DataFrame, focus: str) -> Iterator[np.ndarray]:
    """The design under each level. One matrix is reused."""
    matrix = design.matrix(frame)
    for code in range(len(design.levels[focus])):
        given = pd.Categorical.from_codes(np.full(len(frame), code), dtype=frame[focus].dtype)
        for term in design.formula.reading(focus):
            matrix[:, design.columns[term]] = design.block(term, frame.assign(**{focus: given}))
        yield matrix


def _latent(sd: float | np.ndarray) -> Iterable[tuple[float | np.ndarray, float]]:
    """Values of a random intercept, and their weights."""
    nodes, weights = roots_hermitenorm(25 if np.any(sd) else 1)
    return zip(np.multiply.outer(nodes, sd), weights / weights.sum(), strict=True)


def _average(
    matrices: Iterable[np.ndarray], weights: np.ndarray, coefficients: np.ndarray, fit: Fitted
) -> tuple[np.ndarray, np.ndarray]:
    """The mean risk under each matrix, and its gradient in the coefficients."""
    risks, slopes = [], []
    for matrix in matrices:
        predictor, mean, variance = matrix @ coefficients, 0.0, np.zeros(len(matrix))
        for shift, share in _latent(fit.latent_sd):
            each = expit(predictor + shift)
            mean, variance = mean + share * (weights @ each), variance + share * each * (1 - each)
        risks.append(mean)
        slopes.append((weights * variance) @ matrix)
    return np.array(risks), np.array(slopes)


def _delta(fit: Fitted, values: np.ndarray, gradients: np.ndarray) -> pd.DataFrame:
    """With the fit's own errors and degrees of freedom, whatever it allows for."""
    linear = fit.estimates(gradients)
    errors, df = linear["std_error"].to_numpy(), linear["df"].fillna(np.inf).to_numpy()
    return wald(np.where(linear["estimate"].notna(), values, np.nan), errors, df, fit.confidence)


def _as_reported(table: pd.DataFrame) -> pd.DataFrame:
    ratios, limits = table["measure"] == "risk_ratio", table.filter(regex="estimate|lower|upper")
    table.loc[ratios, limits.columns] = np.exp(limits[ratios].clip(upper=700))
    table.loc[~ratios, limits.columns] = limits[~ratios].clip(-1, 1)
    return table


def _for_posterior(
    fit: Fitted, focus: str, coefficients: np.ndarray, risks: np.ndarray, slopes: np.ndarray
) -> dict[str, np.ndarray]:
    """Some rows, and what they miss of all the rows' log odds at the fit and of its gradient."""
    basis, weights = fit.basis, fit.basis.counts / fit.basis.n
    chosen = np.arange(len(weights))
    if len(weights) > _SAMPLED_ROWS:
        chosen = np.cumsum(weights).searchsorted((np.arange(_SAMPLED_ROWS) + 0.5) / _SAMPLED_ROWS)
        weights = np.full(_SAMPLED_ROWS, 1 / _SAMPLED_ROWS)
    rows = np.array([own.copy() for own in _rows(basis.design, basis.patterns.iloc[chosen], focus)])
    near, near_slopes = _average(rows, weights, coefficients, fit)
    gaps = slopes / (risks * (1 - risks))[:, None] - near_slopes / (near * (1 - near))[:, None]
    shifts = logit(risks) - logit(near) - gaps @ coefficients
    return {"risk_rows": rows, "risk_weights": weights, "risk_gaps": np.c_[shifts, gaps]}


def sample_risks(sampled: Results, settings: Settings, classical: Results) -> Results:
    """The same averages for each draw of the coefficients."""
    if "effects" not in classical.tables:
        return sampled
    rows, weights, gaps = (classical.arrays[f"risk_{name}"] for name in ("rows", "weights", "gaps"))
    levels, names = pd.Index(classical["risks"]["group"]), classical["coefficients"]["term"]
    summaries, chances = [], []
    for prior, chains in sampled.draws.items():
        draws = {
            term: np.ravel(own)[:: -(-own.size // _MOST_DRAWS)] for term, own in chains.items()
        }
        absent = np.zeros_like(next(iter(draws.values())))
        coefficients = np.array([draws.get(name, absent) for name in names])
        sd = next((own for term, own in draws.items() if term.startswith("sd[")), absent)
        # One exponential of each row serves every value of a random intercept.
        latent = [(np.exp(-np.clip(shift, -300, 300)), share) for shift, share in _latent(sd)]
        near = [
            sum(share * (weights @ (1 / (1 + against * times))) for times, share in latent)
            for against in (np.exp(-np.clip(own @ coefficients, -300, 300)) for own in rows)
        ]
        risks = expit(logit(near) + gaps[:, :1] + gaps[:, 1:] @ coefficients).clip(1e-300)
        scales, leading = {"risk_difference": risks, "risk_ratio": np.log(risks)}, {}
        for row in classical["effects"].dropna(subset="estimate").itertuples():
            later, earlier = scales[row.measure][levels.get_indexer([row.level, row.reference])]
            summaries.append(
                {"prior": prior, "contrast": row.contrast, "measure": row.measure}
                | summarise_draws(later - earlier, settings.confidence)
                | {"probability_positive": np.mean(later > earlier)}
            )
            if row.measure == settings.measure:
                leading[row.contrast] = later - earlier
        chances.append(claim_probabilities(prior, leading, settings.claims))
    columns = [
        "prior",
        "contrast",
        "measure",
        "estimate",
        "sd",
        "lower",
        "upper",
        "probability_positive",
    ]
    tables = {"posterior_risk_effects": _as_reported(pd.DataFrame(summaries, columns=columns))}
    if settings.claims and settings.measure != "odds_ratio":
        tables["posterior_margins"] = pd.concat(chances, ignore_index=True)
    return sampled | Results(tables)
