"""Trying each kind's suggestion on the data, so that nothing is drafted only to be refused."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from twinfer import compute
from twinfer.config.dataset import DatasetSettings
from twinfer.config.outcomes import has_outcomes
from twinfer.config.study import validate_analysis
from twinfer.draft.outline import Outline
from twinfer.draft.reading import Reading
from twinfer.draft.suggestions import SUGGESTIONS, Suggestion
from twinfer.errors import UserError
from twinfer.prepare.steps import prepared_table
from twinfer.tables.select import analysis_data
from twinfer.tables.table import TypedTable

Offered = list[tuple[Suggestion, dict[str, Any]]]


def workable_offers(folder: Path, reading: Reading, plan: Outline) -> Offered:
    if plan.roles is None:
        return []
    columns = {name: each.settings for name, each in plan.declared.items() if each.active}
    read = reading.settings | reading.guesses | plan.settings | {"columns": columns}

    @cache
    def table(name: str) -> TypedTable:
        raw = {plan.name: read, **plan.datasets}
        datasets = {each: DatasetSettings.model_validate(own) for each, own in raw.items()}
        return prepared_table(folder, datasets, name)

    offered, roles = [], replace(plan.roles, subject=plan.settings.get("id"), made=plan.datasets)
    for suggestion in SUGGESTIONS:
        if own := suggestion.settings(roles):
            raw = {key: value for key, value in (roles.rows | own).items() if value is not None}
            if settings := validate_analysis({"kind": suggestion.kind, **raw}, "", 0.95, []):
                if has_outcomes(settings):
                    settings = settings.for_outcome(raw["outcomes"][0])
                with suppress(UserError):
                    compute.check(analysis_data(table(settings.data), settings), settings)
                    offered.append((suggestion, raw))
    return offered
