"""How datasets follow from one another, and what each inherits."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from twinfer.config.dataset import DatasetSettings
from twinfer.config.problems import Problem
from twinfer.config.where import Where
from twinfer.errors import suggestion
from twinfer.names import fold

Datasets = Mapping[str, DatasetSettings]
_DAYS = re.compile(r"days\([^()]*\)$")

MAX_CHAIN = 50


def in_order(datasets: Datasets, wanted: Iterable[str]) -> list[str]:
    """These datasets and all that they are made from, each after its inputs."""
    found: dict[str, None] = {}

    def visit(name: str) -> None:
        if name not in found:
            for other in datasets[name].inputs.values():
                visit(other)
            found[name] = None

    for name in wanted:
        visit(name)
    return list(found)


def sound(
    datasets: Datasets, named: Collection[str], problems: list[Problem]
) -> dict[str, DatasetSettings]:
    """The datasets that can be made. `named` has the invalid ones too, whose mistakes are known."""
    for name, dataset in datasets.items():
        for key, other in dataset.inputs.items():
            if other not in named:
                hint = suggestion(other, [each for each in named if each != name])
                message = f'There is no dataset "{other}". {hint}'
                problems.append(Problem(f"datasets.{name}.{key}", message))
    sorter = TopologicalSorter({name: each.inputs.values() for name, each in datasets.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        first, *rest = error.args[1][::-1]
        key = next(key for key, name in datasets[first].inputs.items() if name == rest[0])
        steps = ", which needs ".join(f'"{name}"' for name in rest)
        message = f'"{first}" needs {steps}. A dataset cannot be made from itself.'
        problems.append(Problem(f"datasets.{first}.{key}", message))
    depths: dict[str, float] = {}
    while ready := sorter.get_ready():
        sorter.done(*ready)
        for name in filter(datasets.__contains__, ready):
            inputs = datasets[name].inputs.values()
            depths[name] = 1 + max((depths.get(other, math.inf) for other in inputs), default=0)
            if depths[name] == MAX_CHAIN + 1:
                message = f"It is made through over {MAX_CHAIN} datasets. Use fewer steps."
                problems.append(Problem(f"datasets.{name}", message))
    return {name: own for name, own in datasets.items() if depths.get(name, math.inf) <= MAX_CHAIN}


def ancestry(datasets: Datasets, name: str) -> list[DatasetSettings]:
    """The dataset that has the file, those made `from` it in turn, and last this one."""
    dataset = datasets[name]
    return [*(ancestry(datasets, dataset.from_) if dataset.from_ else []), dataset]


def population(datasets: Datasets, name: str) -> list[Where]:
    return [dataset.where for dataset in ancestry(datasets, name) if dataset.where]


def subjects(datasets: Datasets, name: str) -> str | None:
    """After `stack`, only an `id` or a count tells whether the rows are subjects or visits."""
    noun, identified, stacked = None, False, False
    for dataset in ancestry(datasets, name):
        noun = dataset.subjects or noun
        identified = identified or bool(dataset.id) or dataset.counts_later
        stacked = (stacked or bool(dataset.stack)) and not dataset.average
    return None if stacked and not identified else noun


def captions(datasets: Datasets, name: str, setting: str) -> dict[str, str]:
    """Each column's `label` or `unit`, by folded name.

    A dataset's own overrules that of the one it is `from`, and both that of the one it joins.
    """
    by_dataset: dict[str, dict[str, str]] = {}
    for each in in_order(datasets, [name]):
        dataset, found = datasets[each], {}
        if other := dataset.join and dataset.join.with_:
            # Where both have a column, the other's is renamed.
            apart = f" in {other}" * (setting == "label")
            theirs = by_dataset[other]
            found = {fold(f"{n}.{other}"): text + apart for n, text in theirs.items() if text}
            found |= theirs
        found |= by_dataset.get(dataset.from_ or "", {})
        if setting == "unit":
            found |= {fold(n): "days" for n, text in dataset.derive.items() if _DAYS.match(text)}
        given = {fold(column): getattr(own, setting) for column, own in dataset.columns.items()}
        found |= {column: text for column, text in given.items() if text}
        if dataset.stack and not given.get(value := fold(dataset.stack.value)):
            shared = {found.get(fold(column), "") for column in dataset.stack.columns}
            found[value] = shared.pop() if len(shared) == 1 else ""
        by_dataset[each] = found
    return by_dataset[name]
