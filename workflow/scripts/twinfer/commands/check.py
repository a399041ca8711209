"""`twinfer check`: every problem in a study at once, with nothing fitted and nothing written."""

from collections.abc import Iterator
from pathlib import Path

from twinfer import compute
from twinfer.config.analysis import AnalysisSettings, Use
from twinfer.config.lineage import in_order
from twinfer.config.outcomes import has_outcomes
from twinfer.config.problems import CONFIG_PATH, ConfigError, Problem
from twinfer.config.study import Study, read_config
from twinfer.config.where import Where
from twinfer.errors import UserError
from twinfer.formatting import count
from twinfer.outcomes.fit import Family
from twinfer.pipeline.plan import misplaced_files, stray_colour
from twinfer.prepare.steps import dataset_table
from twinfer.tables.select import analysis_data, select
from twinfer.tables.table import TypedTable


def check(folder: Path) -> None:
    study, problems = read_config(folder / CONFIG_PATH)
    problems += misplaced_files(folder, study)
    tables = _tables(folder, study, problems)
    for name, settings in study.analyses.items():
        errors = (
            _analysis_errors(tables[settings.data], settings) if settings.data in tables else []
        )
        problems += dict.fromkeys(Problem.within(f"analyses.{name}", error) for error in errors)
    if len(tables) == len(study.datasets):
        problems += stray_colour(study, [name for each in tables.values() for name in each.names])
    if problems:
        raise UserError(f"{ConfigError(problems)}\n\n{count(len(problems), 'problem')} found.")
    analyses = count(len(study.analyses), "analysis", "analyses")
    print(f"No problems found in {count(len(study.datasets), 'dataset')} and {analyses}.")


def _tables(folder: Path, study: Study, problems: list[Problem]) -> dict[str, TypedTable]:
    tables: dict[str, TypedTable] = {}
    for name in in_order(study.datasets, study.datasets):
        declared = study.datasets[name]
        while name not in tables and all(other in tables for other in declared.inputs.values()):
            try:
                tables[name] = dataset_table(folder, declared, tables)
            except UserError as error:
                problems.append(Problem.within(f"datasets.{name}", error))
                # Without the entry at fault, the rest can still be checked.
                entries = declared.columns.items()
                rest = {key: own for key, own in entries if error.key != f"columns.{key}"}
                if rest == declared.columns:
                    break
                declared = declared.model_copy(update={"columns": rest})
    return tables


def _analysis_errors(table: TypedTable, settings: AnalysisSettings) -> list[UserError]:
    uses = settings.uses(table.names)
    try:
        if has_outcomes(settings):
            uses = settings.shared_uses(table.names)
            Family(table, settings).check()
        else:
            compute.check(analysis_data(table, settings), settings)
    except UserError as first:
        return list(_column_errors(table, uses, settings)) or [first]
    return []


def _column_errors(
    table: TypedTable, uses: list[Use], settings: AnalysisSettings
) -> Iterator[UserError]:
    """Selection stops at its first mistake, so each column is tried alone for the rest."""
    alone: list[tuple[list[Use], Where]] = [([use], {}) for use in uses if not use.optional]
    if isinstance(settings.where, str):
        alone.append(([], settings.where))
    else:
        alone += [([], {column: kept}) for column, kept in settings.where.items()]
    for own, where in alone:
        try:
            select(table, own, where)
        except UserError as error:
            yield error
