"""`twinfer check`: every problem in a study at once, with nothing fitted and nothing written."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twinfer import compute
from twinfer.config.analysis import AnalysisSettings, Use
from twinfer.config.problems import CONFIG_PATH, ConfigError, Problem
from twinfer.config.study import Study, read_config
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.pipeline.plan import misplaced_files
from twinfer.tables.read import read_table
from twinfer.tables.select import analysis_data, select
from twinfer.tables.table import TypedTable


def check(folder: Path) -> None:
    study, problems = read_config(folder / CONFIG_PATH)
    problems += misplaced_files(folder, study)
    for name in study.datasets:
        problems += _dataset_problems(folder, study, name)
    if problems:
        raise UserError(f"{ConfigError(problems)}\n\n{count(len(problems), 'problem')} found.")
    analyses = count(len(study.analyses), "analysis", "analyses")
    print(f"No problems found in {count(len(study.datasets), 'dataset')} and {analyses}.")


def _dataset_problems(folder: Path, study: Study, dataset: str) -> Iterator[Problem]:
    declared = study.datasets[dataset]
    while True:
        try:
            table = read_table(folder, declared)
            break
        except UserError as error:
            yield Problem.within(f"datasets.{dataset}", error)
            # Without the entry at fault, the rest can still be checked.
            rest = {
                name: own
                for name, own in declared.columns.items()
                if error.key != f"columns.{name}"
            }
            if rest == declared.columns:
                return
            declared = declared.model_copy(update={"columns": rest})
    for name, settings in study.analyses.items():
        if settings.data == dataset:
            errors = _analysis_errors(table, settings)
            yield from dict.fromkeys(Problem.within(f"analyses.{name}", error) for error in errors)


def _analysis_errors(table: TypedTable, settings: AnalysisSettings) -> list[UserError]:
    uses = settings.uses(table.names)
    try:
        compute.check(analysis_data(table, settings), settings)
    except UserError as first:
        return list(_column_errors(table, uses, settings)) or [first]
    return []


def _column_errors(
    table: TypedTable, uses: list[Use], settings: AnalysisSettings
) -> Iterator[UserError]:
    """Selection stops at its first mistake, so each column is tried alone for the rest."""
    alone: list[tuple[list[Use], dict[str, Any]]] = [
        ([use], {}) for use in uses if not use.optional
    ]
    alone += [([], {column: kept}) for column, kept in settings.where.items()]
    for own, where in alone:
        try:
            select(table, own, where)
        except UserError as error:
            yield error
