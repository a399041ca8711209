"""A whole config, validated."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError

from twinfer import kinds
from twinfer.config import yaml_text
from twinfer.config.analysis import AnalysisSettings
from twinfer.config.base import Block, Confidence, Name
from twinfer.config.dataset import DatasetSettings
from twinfer.config.extras import ExtraSettings
from twinfer.config.figures import FigureSettings
from twinfer.config.guesses import kind_advice
from twinfer.config.lineage import sound
from twinfer.config.problems import CONFIG_PATH, ConfigError, Problem, explain, join_keys
from twinfer.errors import CONTROLS, suggestion
from twinfer.names import DEVICE, fold, natural_order

SomeBlock = TypeVar("SomeBlock", bound=Block)

MAX_NAME_BYTES = 120
_UNSAFE_NAME = re.compile(r'[/\\:*?"<>|{}\x00-\x1f]|^[.\s-]|[.\s]$')
CHECKSUMS = "checksums.txt"
STUDY_FILES = (
    "report.html",
    "report.docx",
    "supplement.docx",
    "tables.xlsx",
    "record.json",
    CHECKSUMS,
)


class StudySettings(Block):
    """The top level of `config/config.yaml`."""

    title: str = "Statistical report"
    """The report's title."""
    seed: Annotated[int, Field(ge=0)] = 1
    """The source of every random number."""
    confidence: Confidence = 0.95
    """The level of intervals, unless an analysis has its own."""
    smallest_p: Annotated[float, Field(ge=0, le=0.05)] = 0.001
    """A p below this reads p < that. 0 prints every p in full."""
    figures: FigureSettings = Field(default_factory=FigureSettings)
    """Formats, size and resolution of figures."""
    order: list[Name] = []
    """Analyses to put first in the report. The rest follow by name."""
    datasets: dict[str, Any] = {}
    """The tables, by a name of your choice."""
    analyses: dict[str, Any] = {}
    """The analyses, by a name of your choice, which names their folder in `results/`."""
    extras: dict[Name, ExtraSettings] = {}
    """Sections that show figures and tables of your own, by a name of your choice."""


@dataclass(frozen=True)
class Study:
    settings: StudySettings
    datasets: dict[str, DatasetSettings]
    analyses: dict[str, AnalysisSettings]
    """In the report's order."""

    @property
    def extra_paths(self) -> list[str]:
        return [path for extra in self.settings.extras.values() for path in extra.paths]


def load_study(path: Path, source: str = CONFIG_PATH) -> Study:
    study, problems = read_config(path, source)
    if problems:
        raise ConfigError(problems, source)
    return study


def read_config(path: Path, source: str = CONFIG_PATH) -> tuple[Study, list[Problem]]:
    """The parts of a study that are valid, and the mistakes in the rest."""
    try:
        raw = yaml_text.parse(path.read_bytes(), source)
    except OSError as error:
        message = f"It cannot be read: {error.strerror}. `twinfer init DIR` starts a study."
        raise ConfigError([Problem("", message)], source) from None
    if not isinstance(raw, dict):
        message = "It should hold settings, starting with `datasets:` and `analyses:`."
        raise ConfigError([Problem("", message)], source)

    problems: list[Problem] = []
    top = _validate(StudySettings, raw, "", problems) or StudySettings()
    listed = {key: raw.get(key) for key in ("datasets", "analyses")}
    raw_datasets, raw_analyses = (v if isinstance(v, dict) else {} for v in listed.values())
    datasets = {
        name: dataset
        for name in sorted(raw_datasets, key=natural_order)
        if (dataset := _validate(DatasetSettings, raw_datasets[name], f"datasets.{name}", problems))
    }
    datasets = sound(datasets, raw_datasets, problems)
    analyses = {}
    for name in dict.fromkeys([*top.order, *sorted(raw_analyses, key=natural_order)]):
        key = f"analyses.{name}"
        if name not in raw_analyses:
            advice = suggestion(name, raw_analyses)
            problems.append(Problem("order", f'There is no analysis "{name}". {advice}'))
        elif analysis := validate_analysis(raw_analyses[name], key, top.confidence, problems):
            if analysis.data in datasets:
                analyses[name] = analysis
            elif analysis.data not in raw_datasets:
                advice = suggestion(analysis.data, raw_datasets) or "Add it under `datasets`."
                message = f'There is no dataset "{analysis.data}". {advice}'
                problems.append(Problem(f"{key}.data", message))
    problems += _name_problems("datasets", raw_datasets, ())
    problems += _name_problems("analyses", raw_analyses, STUDY_FILES)
    if not raw_analyses and not problems:
        problems.append(Problem("analyses", "There are no analyses. Add at least one."))
    return Study(top, datasets, analyses), problems


def validate_analysis(
    raw: Any, key: str, confidence: float, problems: list[Problem]
) -> AnalysisSettings | None:
    kind = raw.get("kind") if isinstance(raw, dict) else None
    if kind not in kinds.names():
        found = f'There is no kind "{kind}".' if kind else "Every analysis needs a `kind`."
        advice = kind_advice(str(kind or ""), kinds.names())
        problems.append(Problem(join_keys(key, "kind"), f"{found} {advice}"))
        return None
    model = kinds.settings_class(kind)
    if "bayes" not in model.model_fields and str(raw.get("bayes")).lower() in ("false", "no"):
        # A kind with no posterior already does as this asks.
        raw = {setting: value for setting, value in raw.items() if setting != "bayes"}
    inherited = {"confidence": confidence} if model.follows_study_confidence else {}
    return _validate(model, inherited | raw, key, problems)


def _validate(
    model: type[SomeBlock], raw: Any, key: str, problems: list[Problem]
) -> SomeBlock | None:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        problems += explain(error, model, key)
        return None


def _name_problems(block: str, names: Iterable[str], reserved: Sequence[str]) -> Iterator[Problem]:
    """Each name becomes a folder, perhaps on a disk that ignores letter case."""
    taken = {name: name for name in reserved}
    for name in names:
        key = f"{block}.{name}"
        if (
            _UNSAFE_NAME.search(name)
            or CONTROLS.search(name)
            or len(name.encode()) > MAX_NAME_BYTES
        ):
            yield Problem(
                key,
                "This name cannot be a folder's. Choose a short one of letters, digits, spaces "
                "and underscores. An analysis's full wording goes in its `title`.",
            )
        elif sys.platform == "win32" and DEVICE.fullmatch(name):
            yield Problem(key, "Windows keeps this name for a device, so no folder can have it.")
        elif (other := taken.setdefault(fold(name), name)) != name or name in reserved:
            yield Problem(key, f'Its folder would clash with "{other}". Rename it.')
