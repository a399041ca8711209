"""Run the procedure on the data and on both schemes' resamples, and tabulate what it did."""

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.kinds.stability import procedure, summaries
from twinfer.kinds.stability.facts import OnData
from twinfer.kinds.stability.model import build_model
from twinfer.kinds.stability.rivals import find_rivals
from twinfer.kinds.stability.selection import Fits, select, type_2
from twinfer.kinds.stability.settings import Settings
from twinfer.kinds.stability.summaries import Columns
from twinfer.progress import Progress
from twinfer.resampling.engine import Scheme, Units, count_batches
from twinfer.results import Results, as_facts

_DRAWS: dict[str, Scheme] = {"bootstrap": "ordinary", "subsample": "subsample"}


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    model, lines = build_model(data, settings), data.frame.index.to_numpy()
    everything = fits = procedure.full_fit(model, settings)
    outlying = np.empty(0, dtype=int)
    if settings.outliers:
        studentized = fits.studentized(np.arange(len(lines)))[:, 0]
        outlying = np.flatnonzero(np.abs(studentized) > settings.outliers.threshold)
        once = np.ones((1, len(lines)), np.uint8)
        fits = procedure.dropping(fits, once, outlying, once.T[outlying])
        if not fits.usable[0]:
            raise UserError(
                f"The rule drops {len(outlying):,} of the rows, and the rest leave no variation to "
                "test terms against. Raise the threshold, or remove `outliers`.",
                "outliers",
            )
    runs = _resample(everything, data, settings, seed)
    full, level = _full_model(fits), settings.confidence
    parts = {
        "terms": {s: summaries.terms(model, run) for s, run in runs.items()},
        "pairs": {s: summaries.pairs(model, run) for s, run in runs.items()},
        "models": {s: summaries.models(model, run) for s, run in runs.items()},
        "coefficients": {s: summaries.coefficients(model, r, full, level) for s, r in runs.items()},
        "resamples": {s: summaries.resamples(r, settings.resamples) for s, r in runs.items()},
    }
    tables = {name: _stacked(by_scheme, "scheme") for name, by_scheme in parts.items()}
    on_data = {"kept": fits, "all": everything} if settings.outliers else {"all": everything}
    tables["original"] = _stacked({k: _selection(f, settings) for k, f in on_data.items()}, "rows")
    tables["full_model"] = _stacked({k: _full_model(f) for k, f in on_data.items()}, "rows")
    chosen, boot = select(fits, settings), runs["bootstrap"].selected
    if settings.outliers:
        dropped = {s: summaries.outliers(run, lines, studentized) for s, run in runs.items()}
        tables["outliers"] = _stacked(dropped, "scheme")
    found = OnData(
        event=model.event,
        model=summaries.model_name(model, chosen[:, 0]),
        frequency=(boot == chosen).all(axis=0).mean(),
        rivals=find_rivals(fits, boot, parts["pairs"]["bootstrap"], settings.alpha),
        outliers=len(outlying),
        outlier_lines=np.unique(lines[outlying]).tolist(),
    )
    return Results(tables, as_facts(found) | model.design.facts)


def _resample(
    own: Fits, data: Data, settings: Settings, seed: np.random.SeedSequence
) -> dict[str, procedure.Repeats]:
    units = Units.of(data.frame, settings.strata, settings.cluster)
    runs, size, total = {}, procedure.batch_size(own.model), len(_DRAWS) * settings.resamples
    advance = Progress(total, f"{total:,} resamples")
    for scheme, draw in _DRAWS.items():
        batches = count_batches(units, settings.resamples, seed, draw, batch=size)
        runs[scheme] = procedure.repeat(own, batches, settings, advance)
    if not runs["bootstrap"].selected.size:
        raise UserError(
            f"The model could be fitted to none of the resamples of these {len(data.frame):,} "
            "rows. Remove terms, or add data.",
            "formula",
        )
    return runs


def _selection(fits: Fits, settings: Settings) -> Columns:
    """Each term's type 2 test on the data themselves, and whether it is selected there."""
    rise, df = np.hstack([type_2(fits, term) for term in fits.model.each_term])
    log10 = fits.log10_p_values(rise.clip(0), np.where(df > 0, df, np.nan))
    return {
        "term": fits.model.term_names,
        "df": df.astype(int),
        "p_value": 10**log10,
        "log10_p_value": log10,
        "selected": select(fits, settings)[:, 0],
    }


def _full_model(fits: Fits) -> Columns:
    functionals, estimate = fits.model.functionals, procedure.printed(fits)[:, 0]
    # Scaled first, because the square of a coefficient in extreme units would overflow.
    sizes = np.abs(functionals).max(axis=1)
    scaled = functionals / sizes[:, None]
    variances = (scaled @ fits.covariance()[..., 0] * scaled).sum(axis=1)
    return {
        "term": np.array(fits.model.design.names, dtype=object),
        "estimate": estimate,
        "std_error": sizes * np.sqrt(np.where(np.isnan(estimate), np.nan, variances)),
    }


def _stacked(parts: dict[str, Columns], key: str) -> pd.DataFrame:
    """One table from several with the same columns, with a first column that names each."""
    return pd.concat([pd.DataFrame({key: name} | parts[name]) for name in parts], ignore_index=True)
