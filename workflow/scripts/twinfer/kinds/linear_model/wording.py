"""A linear model's section of the report."""

import math

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.formula.terms import RESIDUALS
from twinfer.kinds.linear_model.checks import checks
from twinfer.kinds.linear_model.mixed.wording import write_mixed
from twinfer.kinds.linear_model.one_factor_wording import one_factor_part
from twinfer.kinds.linear_model.phrases import ON_LOG_SCALE, Linear
from twinfer.kinds.linear_model.settings import Settings
from twinfer.kinds.linear_model.unequal import HC3, unequal_part
from twinfer.present.model.part import Part
from twinfer.present.model.section import model_section
from twinfer.present.model.tables import TEST_TYPES
from twinfer.present.references import STATSMODELS
from twinfer.present.section import Section, Table
from twinfer.present.tables import p_cell, table
from twinfer.present.view import View


def write(view: View[Settings]) -> Section:
    model = Linear(view)
    if view.settings.mixed:
        return write_mixed(model)
    kind, squares = model.anova_type, bool(model.formula.terms) and not model.by_wald
    others = sorted({*view.results["anova"]["type"]} - {kind}) if model.formula.terms[1:] else []
    return model_section(
        model,
        tests=None if model.by_wald else _anova(model, kind),
        methods=[
            f"Each term had an F test {TEST_TYPES[kind]} (type {kind} sums of squares)." * squares,
            "Standard errors and tests were robust to unequal variances (HC3; MacKinnon and White "
            "1985)." * model.robust,
            "The Bayesian model had one variance." * (model.robust and view.settings.sampled),
            ON_LOG_SCALE * bool(model.base),
        ],
        conventions=[
            "Linear models were fitted by least squares in statsmodels (Seabold and Perktold 2010)."
        ],
        paragraphs=[] if view.settings.asks_about_focus else [_explained(model)],
        tables=[_anova(model, other) for other in others if squares],
        checks=checks(model),
        references=[STATSMODELS, HC3 * model.robust],
        part=Part.joined([unequal_part(model), one_factor_part(model)]),
    )


def _explained(model: Linear) -> str:
    fit, unit = model.fit, model.unit * (not model.base)
    spread = f"residual SD was {fmt.with_unit(fmt.number(fit['sigma']), unit)}"
    if not model.formula.terms:
        return f"The {spread}."
    about = "variance" if model.formula.intercept else "sum of squares about zero"
    return (
        f"The model accounted for {fmt.percent(fit['r_squared'], 1)} of the {about} in "
        f"{model.modelled} (adjusted R² {fmt.number(fit['adj_r_squared'], 0.1)}), and the {spread}."
    )


def _share(row: dict) -> str:
    parts = (row[f"partial_eta_sq_{part}"] for part in ("corrected", "lower", "upper"))
    size, lower, upper = (fmt.number(value, 0.1) for value in parts)
    return size if math.isnan(row["partial_eta_sq_lower"]) else f"{size} ({lower} to {upper})"


def _anova(model: Linear, kind: int) -> Table:
    *tested, _ = rows = model.results.rows("anova", type=kind).to_dict("records")
    level = "" if model.robust else f" ({fmt.level_percent(model.settings.confidence)} CI)"
    columns = {
        "Term": [*(fmt.capital(model.term_label(t)) for t in model.formula.terms), RESIDUALS],
        "Sum of squares": [fmt.number(row["sum_sq"], digits=4) for row in rows],
        "df": [fmt.count(row["df"]) for row in rows],
        "F": [*(fmt.number(row["statistic"]) for row in tested), ""],
        "p": [*(p_cell(Estimate.of(row)) for row in tested), ""],
        f"Partial η²{level}": [*map(_share, tested), ""],
    }
    notes = [
        "Partial η² is the term's share of the variation that the other terms leave, less what "
        "chance alone would give.",
        "F and p are HC3 Wald tests; η² has no interval, which would assume equal variances."
        * model.robust,
        "With no intercept, the first factor's test is of whether its coefficients are all zero."
        * (bool(model.design.levels) and not model.formula.intercept),
    ]
    leads = kind == model.anova_type
    name = "anova" if leads else f"anova_type_{kind}"
    return table(name, f"Analysis of variance, type {kind}", columns, notes, folded=not leads)
