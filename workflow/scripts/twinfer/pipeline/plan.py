"""The steps that a study calls for, each with just the settings and data that it depends on."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from twinfer import __version__, kinds
from twinfer.config.analysis import AnalysisSettings
from twinfer.config.dataset import DatasetSettings
from twinfer.config.lineage import Datasets, ancestry, captions, in_order, population, subjects
from twinfer.config.outcomes import has_outcomes
from twinfer.config.problems import Problem
from twinfer.config.study import Study
from twinfer.config.where import where_columns
from twinfer.errors import suggestion
from twinfer.names import fold
from twinfer.pipeline.digests import Digests
from twinfer.pipeline.fingerprint import fingerprint, version
from twinfer.pipeline.folders import is_generated
from twinfer.pipeline.step import DATASET_STAGES, REPORT, Slot, Step
from twinfer.pipeline.store import Store
from twinfer.tables.files import MOST_FILES, matching_files
from twinfer.tables.match import find_column

Summary = dict[str, Any]

_STAGE_PARTS: dict[str, tuple[kinds.Part, ...]] = {
    "classical": ("refusals", "classical"),
    "posterior": ("posterior",),
    "figures": ("figures", "wording"),
}


class Plan:
    """An analysis depends on its columns' digests, so its keys are provisional until they exist."""

    def __init__(self, root: Path, study: Study, digests: Digests) -> None:
        self.study = study
        self.store = Store(root)
        self._extras = {path: digests.of(root / path) for path in study.extra_paths}
        self.data_steps: dict[Slot, Step] = {}
        """Each after those that it needs."""
        self._last: dict[str, Step] = {}
        for name in in_order(study.datasets, (each.data for each in study.analyses.values())):
            dataset = study.datasets[name]
            if dataset.path:
                files = {path: digests.of(root / path) for path in dataset_files(root, dataset)}
                self._add(_ingest_step(name, dataset, files))
            if dataset.has_steps:
                inputs = [dataset.from_ or name, *([dataset.join.with_] if dataset.join else [])]
                self._add(_prepare_step(name, dataset, [self._last[each] for each in inputs]))
        self.summaries: dict[Slot, Summary] = {}
        """What those steps found: empty where one failed, absent until it has run."""
        self._chains: dict[tuple[str, bool], list[Step]] = {}
        self.refresh()

    def _add(self, step: Step) -> None:
        self.data_steps[step.slot] = self._last[step.slot.name] = step

    def refresh(self) -> None:
        """Take in the tables that have been made since the last look."""
        for slot, step in self.data_steps.items():
            finished = slot not in self.summaries and self.store.is_done(step)
            if finished and (manifest := self.store.manifest(slot)):
                self.summaries[slot] = manifest.summary

    def stray_colour(self) -> list[Problem]:
        tables = [self._table(name) or {} for name in self._last]
        columns = [column["name"] for table in tables for column in table.get("columns", [])]
        return list(stray_colour(self.study, columns)) if all(tables) else []

    def _table(self, dataset: str) -> Summary | None:
        return self.summaries.get(self._last[dataset].slot)

    def chain(self, name: str) -> list[Step]:
        """An analysis's steps in order. The last draws its figures."""
        table = self._table(self.study.analyses[name].data)
        if (known := (name, table is not None)) not in self._chains:
            self._chains[known] = self._chain(name, table)
        return self._chains[known]

    def report(self) -> Step:
        study = self.study
        steps = [step for name in study.analyses for step in self.chain(name)]
        needs = (*self.data_steps.values(), *steps)
        libraries = {"twinfer": __version__, "snakemake": version("snakemake")}
        for step in needs:
            libraries |= step.basis["libraries"]
        record = {
            "settings": study.settings.model_dump(mode="json", exclude={"datasets", "analyses"}),
            "datasets": {name: self._record(name) for name in self._last},
            "analyses": {
                name: analysis.model_dump(mode="json", exclude_none=True)
                | {"figure": analysis.figure.within(study.settings.figures).model_dump(mode="json")}
                for name, analysis in study.analyses.items()
            },
            "extras": self._extras,
            "versions": libraries,
        }
        return _step(REPORT, record, {"record": record}, needs)

    def _record(self, name: str) -> dict[str, Any]:
        dataset = self.study.datasets[name]
        record = dataset.model_dump(
            mode="json", exclude_none=True, exclude_defaults=not dataset.path
        )
        record = {key: value for key, value in record.items() if value != {} or key == "columns"}
        if not dataset.path:
            return record
        files = self.data_steps[Slot("ingest", name)].basis["files"]
        return record | (
            {"sha256": files[dataset.path]} if dataset.path in files else {"files": files}
        )

    def step(self, slot: Slot) -> Step | None:
        """The step that belongs in a slot, if the study still has one."""
        if slot == REPORT:
            return self.report()
        if slot.stage in DATASET_STAGES:
            return self.data_steps.get(slot)
        chain = self.chain(slot.name) if slot.name in self.study.analyses else []
        return next((step for step in chain if step.slot == slot), None)

    def obsolete(self) -> list[Slot]:
        """Slots whose files are known not to follow from the study as it now is."""
        found = []
        for slot in self.store.slots():
            step = self.step(slot)
            if step and slot.stage in _STAGE_PARTS and step.basis["columns"] is None:
                continue
            if step is None or not self.store.is_done(step):
                manifest = self.store.manifest(slot)
                if not (step and manifest and manifest.key == step.key and not manifest.failure):
                    found.append(slot)
        return found

    def _chain(self, name: str, table: Summary | None) -> list[Step]:
        analysis = self.study.analyses[name]
        datasets, last = self.study.datasets, self._last[analysis.data]
        used = _used_columns(analysis, table) if table else []
        columns = None if table is None else [[c["name"], c["digest"]] for c in used]
        strays = self._strays(analysis.data) if table else ()
        refusal = "\n\n".join(problem.describe() for problem in strays)
        source = ancestry(datasets, analysis.data)[0].path
        common = {"seed": self.study.settings.seed, "refusal": refusal, "source": source}
        common["id"] = table["id"] if table else None
        chain: list[Step] = []

        def add(stage: Any, hidden: frozenset[str], **given: Any) -> None:
            settings = _without(analysis, hidden)
            basis = {"settings": settings.model_dump(mode="json"), "columns": columns}
            arguments = {
                "settings": settings,
                "columns": [c["name"] for c in used],
                "table": last.slot,
            }
            needs = tuple(chain[-1:]) or (last,)
            slot = Slot(stage, name)
            chain.append(
                _step(
                    slot,
                    basis | to_jsonable_python(common | given),
                    arguments | common | given,
                    needs,
                )
            )

        add("classical", analysis.display_only | analysis.posterior_only)
        if analysis.sampled:
            add("posterior", analysis.display_only)
        style = analysis.figure.within(self.study.settings.figures)
        coloured = _columns([style.colour], table) if style.colour and table else []
        add(
            "figures",
            analysis.display_only & {"manuscript"},
            style=style.model_dump(mode="json"),
            asked=sorted(analysis.figure.given),
            colour=[coloured[0]["name"], coloured[0]["digest"]] if coloured else None,
            smallest_p=self.study.settings.smallest_p,
            **naming(datasets, analysis.data, table, used + coloured),
        )
        return chain

    def _strays(self, wanted: str) -> Iterable[Problem]:
        """Labels and units given to columns that do not exist. No step sees those entries."""
        for name in in_order(self.study.datasets, [wanted]):
            dataset, table = self.study.datasets[name], self._table(name)
            if not table:
                continue
            present = [*(column["name"] for column in table["columns"]), *table["gone"]]
            for column in dataset.columns:
                if not find_column(column, present):
                    hint = suggestion(column, present)
                    message = f'{table["source"]} has no column "{column}". {hint}'
                    yield Problem(f"datasets.{name}.columns.{column}", message)


def input_paths(study: Study) -> Iterator[str]:
    """The files and patterns that the config names."""
    for dataset in study.datasets.values():
        yield from filter(None, [dataset.path, dataset.catalogue])
    yield from study.extra_paths


def stray_colour(study: Study, columns: list[str]) -> Iterator[Problem]:
    """The study's `colour` passes over a dataset that lacks it, but some dataset must have it."""
    if (colour := study.settings.figures.colour) and not find_column(colour, set(columns)):
        message = f'No dataset has a column "{colour}". {suggestion(colour, columns)}'
        yield Problem("figures.colour", message)


def misplaced_files(root: Path, study: Study) -> Iterable[Problem]:
    for name, dataset in study.datasets.items():
        for path in dict.fromkeys(filter(None, [dataset.path, *dataset_files(root, dataset)])):
            if is_generated(root, root / path):
                message = (
                    f"{path} is in a folder that runs rewrite, so it could be out of date or be "
                    "removed. Copy it to data/raw/, and give that path."
                )
                yield Problem(f"datasets.{name}.path", message)


def _step(
    slot: Slot, basis: dict[str, Any], arguments: dict[str, Any], needs: tuple[Step, ...] = ()
) -> Step:
    parts = _STAGE_PARTS.get(slot.stage, ())
    kind = arguments["settings"].kind if parts else ""
    many = bool(parts) and has_outcomes(arguments["settings"])
    parts = (*parts, "phrases", "outcomes") if many else parts
    own = [kinds.module_name(kind, part) for part in parts if kinds.has(kind, part)]
    modules = (f"twinfer.pipeline.stages.{'many.' * many}{slot.stage}", *own)
    if many:
        # What each outcome's own key is made from.
        code = [fingerprint(modules), needs[0].arguments.get("code")]
        arguments = arguments | {"code": code, "digests": dict(basis["columns"] or [])}
    # A classical step depends on its columns alone, not on the whole of the ingested file.
    earlier = [] if slot.stage == "classical" else [step.key for step in needs]
    return Step(slot, basis | fingerprint(modules) | {"after": earlier}, modules, arguments, needs)


def dataset_files(root: Path, dataset: DatasetSettings) -> list[str]:
    paths = matching_files(root, dataset.path)[: MOST_FILES + 1] if dataset.path else []
    return [*paths, *filter(None, [dataset.catalogue])]


def _unlabelled(dataset: DatasetSettings, converting: bool) -> DatasetSettings:
    """Without what only readers see, so that changing it computes nothing again."""
    columns = {}
    for name, own in dataset.columns.items():
        unit = own.unit if converting and own.converts else None
        if unit or own.changes_cells:
            columns[name] = own.model_copy(update={"label": None, "unit": unit})
    return dataset.model_copy(update={"columns": columns, "subjects": None})


def _ingest_step(name: str, dataset: DatasetSettings, files: dict[str, str | None]) -> Step:
    reading = _unlabelled(dataset.for_reading(), converting=True)
    basis = {"settings": reading.model_dump(mode="json"), "files": files}
    return _step(Slot("ingest", name), basis, {"dataset": reading, "files": files})


def _prepare_step(name: str, dataset: DatasetSettings, needs: list[Step]) -> Step:
    steps = _unlabelled(dataset, converting=False)
    arguments = {"dataset": steps, "tables": [step.slot.folder for step in needs]}
    basis = {"settings": steps.model_dump(mode="json")}
    return _step(Slot("prepare", name), basis, arguments, tuple(needs))


def _without(settings: AnalysisSettings, hidden: frozenset[str]) -> AnalysisSettings:
    fields = type(settings).model_fields
    defaults = {key: fields[key].get_default(call_default_factory=True) for key in hidden}
    return settings.model_copy(update=defaults)


def _used_columns(analysis: AnalysisSettings, table: Summary) -> list[Summary]:
    names = [column["name"] for column in table["columns"]]
    return _columns(analysis.columns_read(names, table["id"]), table)


def _columns(wanted: list[str], table: Summary) -> list[Summary]:
    by_name = {column["name"]: column for column in table["columns"]}
    names = list(by_name)
    found = (name if name in by_name else find_column(name, names) for name in wanted)
    return [by_name[name] for name in dict.fromkeys(found) if name is not None]


def naming(datasets: Datasets, name: str, table: Summary | None, used: list[Summary]) -> Summary:
    """What figures and sentences need to know of the dataset and the columns used."""
    notes = list(dict.fromkeys(tuple(note) for column in used for note in column["notes"]))
    conditions = population(datasets, name)
    expressions = [*conditions, *(note[2:] for _, note in notes if note.startswith("= "))]
    mentioned = [column["name"] for column in used] + [column for column, _ in notes]
    mentioned += [column for expression in expressions for column in where_columns(expression)]
    mentioned += [column for _, note in notes for column in re.findall("`(.+?)`", note)]
    of_file = {fold(column["name"]): column for column in (table or {}).get("columns", [])}
    labels, units = (captions(datasets, name, setting) for setting in ("label", "unit"))
    found: dict[str, dict[str, str]] = {"labels": {}, "units": {}}
    for column in map(fold, mentioned):
        own = of_file.get(column, {})
        if label := labels.get(column) or own.get("label"):
            found["labels"][column] = label
        # A duration's values are in the unit that it was read in, whatever is declared later.
        if unit := own.get("unit") or units.get(column):
            found["units"][column] = unit
    noun = subjects(datasets, name) or "observations"
    return found | {"notes": notes, "subjects": noun, "population": conditions}
