"""The steps that a study calls for, each with just the settings and data that it depends on."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from twinfer import __version__, kinds
from twinfer.config.analysis import AnalysisSettings
from twinfer.config.dataset import DatasetSettings
from twinfer.config.problems import ConfigError, Problem
from twinfer.config.study import Study
from twinfer.errors import suggestion
from twinfer.names import fold
from twinfer.pipeline.digests import Digests
from twinfer.pipeline.fingerprint import fingerprint, version
from twinfer.pipeline.folders import is_generated
from twinfer.pipeline.step import REPORT, Slot, Step
from twinfer.pipeline.store import Store
from twinfer.tables.match import find_column

Summary = dict[str, Any]

_STAGE_PARTS: dict[str, tuple[kinds.Part, ...]] = {
    "classical": ("refusals", "classical"),
    "posterior": ("posterior",),
    "figures": ("figures", "wording"),
}


class Plan:
    """An analysis depends on its columns' digests, so its keys are provisional until ingestion."""

    def __init__(self, root: Path, study: Study, digests: Digests) -> None:
        self.study = study
        self.store = Store(root)
        if misplaced := list(misplaced_files(root, study)):
            raise ConfigError(misplaced)
        used = {analysis.data for analysis in study.analyses.values()}
        self.ingestion = {
            name: _ingest_step(
                name, dataset, {path: digests.of(root / path) for path in _files(dataset)}
            )
            for name, dataset in study.datasets.items()
            if name in used
        }
        self.tables: dict[str, Summary] = {}
        """What ingestion found, by dataset: empty where it failed, absent until it has run."""
        self._chains: dict[tuple[str, bool], list[Step]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Take in the ingestion that has finished since the last look."""
        for name, step in self.ingestion.items():
            finished = name not in self.tables and self.store.is_done(step)
            if finished and (manifest := self.store.manifest(step.slot)):
                self.tables[name] = manifest.summary

    def chain(self, name: str) -> list[Step]:
        """An analysis's steps in order. The last draws its figures."""
        table = self.tables.get(self.study.analyses[name].data)
        if (known := (name, table is not None)) not in self._chains:
            self._chains[known] = self._chain(name, table)
        return self._chains[known]

    def report(self) -> Step:
        study = self.study
        steps = [step for name in study.analyses for step in self.chain(name)]
        needs = (*self.ingestion.values(), *steps)
        libraries = {"twinfer": __version__, "snakemake": version("snakemake")}
        for step in needs:
            libraries |= step.basis["libraries"]
        record = {
            "settings": study.settings.model_dump(mode="json", exclude={"datasets", "analyses"}),
            "datasets": {
                name: study.datasets[name].model_dump(mode="json", exclude_none=True)
                | {"sha256": step.basis["files"][study.datasets[name].path]}
                for name, step in self.ingestion.items()
            },
            "analyses": {
                name: analysis.model_dump(mode="json", exclude_none=True)
                | {"figure": analysis.figure.within(study.settings.figures).model_dump(mode="json")}
                for name, analysis in study.analyses.items()
            },
            "versions": libraries,
        }
        return _step(REPORT, record, {"record": record}, needs)

    def step(self, slot: Slot) -> Step | None:
        """The step that belongs in a slot, if the study still has one."""
        if slot == REPORT:
            return self.report()
        if slot.stage == "ingest":
            return self.ingestion.get(slot.name)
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
        dataset = self.study.datasets[analysis.data]
        used = _used_columns(analysis, table) if table else []
        columns = None if table is None else [[c["name"], c["digest"]] for c in used]
        refusal = "\n\n".join(p.describe() for p in stray_columns(analysis.data, dataset, table))
        common = {"seed": self.study.settings.seed, "refusal": refusal, "source": dataset.path}
        common["id"] = table["id"] if table else None
        chain: list[Step] = []

        def add(stage: Any, hidden: frozenset[str], **given: Any) -> None:
            settings = _without(analysis, hidden)
            basis = {"settings": settings.model_dump(mode="json"), "columns": columns}
            arguments = {"settings": settings, "columns": [c["name"] for c in used]}
            needs = tuple(chain[-1:]) or (self.ingestion[analysis.data],)
            slot = Slot(stage, name)
            chain.append(_step(slot, basis | common | given, arguments | common | given, needs))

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
            subjects=dataset.subjects or "observations",
            smallest_p=self.study.settings.smallest_p,
            **_captions(dataset, used + coloured),
        )
        return chain


def misplaced_files(root: Path, study: Study) -> Iterable[Problem]:
    for name, dataset in study.datasets.items():
        for path in _files(dataset):
            if is_generated(root, root / path):
                message = (
                    f"{path} is in a folder that runs rewrite, so it could be out of date or be "
                    "removed. Copy it to data/raw/, and give that path."
                )
                yield Problem(f"datasets.{name}.path", message)


def stray_columns(name: str, dataset: DatasetSettings, table: Summary | None) -> Iterable[Problem]:
    """Labels and units given to columns that do not exist. Ingestion never sees those entries."""
    if table:
        present = [column["name"] for column in table["columns"]]
        for column in dataset.columns:
            if not find_column(column, [*present, *filter(None, [table["count"]])]):
                message = f'{dataset.path} has no column "{column}". {suggestion(column, present)}'
                yield Problem(f"datasets.{name}.columns.{column}", message)


def _step(
    slot: Slot, basis: dict[str, Any], arguments: dict[str, Any], needs: tuple[Step, ...] = ()
) -> Step:
    parts = _STAGE_PARTS.get(slot.stage, ())
    kind = arguments["settings"].kind if parts else ""
    own = [kinds.module_name(kind, part) for part in parts if kinds.has(kind, part)]
    modules = (f"twinfer.pipeline.stages.{slot.stage}", *own)
    # A classical step depends on its columns alone, not on the whole of the ingested file.
    earlier = [] if slot.stage == "classical" else [step.key for step in needs]
    return Step(slot, basis | fingerprint(modules) | {"after": earlier}, modules, arguments, needs)


def _files(dataset: DatasetSettings) -> list[str]:
    return [path for path in (dataset.path, dataset.catalogue) if path]


def _ingest_step(name: str, dataset: DatasetSettings, files: dict[str, str | None]) -> Step:
    typed = {
        column: declared.model_copy(
            update={"label": None} | ({} if declared.converts else {"unit": None})
        )
        for column, declared in dataset.columns.items()
        if declared.converts or declared.model_dump(exclude={"label", "unit"}, exclude_none=True)
    }
    reading = dataset.model_copy(update={"columns": typed, "subjects": None})
    basis = {"settings": reading.model_dump(mode="json"), "files": files}
    return _step(Slot("ingest", name), basis, {"dataset": reading, "files": files})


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


def _captions(dataset: DatasetSettings, used: list[Summary]) -> dict[str, dict[str, str]]:
    labels = {fold(column["name"]): column["label"] or "" for column in used}
    units = {fold(column["name"]): column["unit"] or "" for column in used}
    for name, declared in dataset.columns.items():
        if (column := fold(name)) in labels:
            labels[column] = declared.label or labels[column]
            units[column] = units[column] or declared.unit or ""
    return {
        "labels": {column: label for column, label in labels.items() if label},
        "units": {column: unit for column, unit in units.items() if unit},
    }
