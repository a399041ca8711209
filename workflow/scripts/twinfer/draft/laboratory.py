"""Tables that are plainly one of a laboratory's experiments, which a regression would misread."""

from dataclasses import replace
from itertools import combinations
from typing import Any

from twinfer.draft import shapes
from twinfer.draft import vocabulary as words
from twinfer.draft.survey import Survey
from twinfer.formula.binary_outcome import positive_level
from twinfer.names import fold

_FEW = 8

Settings = dict[str, Any] | None


def replicates_stacked(found: Survey) -> tuple[Survey, dict[str, Any] | None]:
    """With any columns such as `Rep 1` and `Rep 2` as one, and the `stack` that does that."""
    numbers = found.frame.select_dtypes(float)
    columns = [name for name in numbers if words.is_numbered_replicate(found.headings[name])]
    others = [name for name in found.frame if name not in columns]
    if len(columns) < 2 or {"replicate", "value"} & set(map(fold, others)):
        return found, None
    frame = found.frame.melt(others, columns, "replicate", "value")
    headings = found.headings | {"replicate": "replicate", "value": "value"}
    stack = {"columns": columns, "as": "replicate", "value": "value"}
    return replace(found, frame=frame, headings=headings), stack


def experiment(found: Survey) -> dict[str, dict[str, Any]]:
    """The kind that the table was laid out for, if any, with its settings."""
    numbers = list(found.frame.select_dtypes(float))
    designs = {"method_comparison": _methods, "dose_response": _doses, "precision": _replicates}
    for kind, design in designs.items() if found.frame.shape[1] <= _FEW else ():
        if settings := design(found, numbers):
            return {kind: settings}
    return {}


def _methods(found: Survey, numbers: list[str]) -> Settings:
    """Two columns of one size that go closely together, and are not two times."""
    factors = found.frame.select_dtypes("category")
    if any(positive_level(list(factors[name].cat.categories)) for name in factors):
        return None  # More likely two tests for a condition.
    for pair in combinations(numbers, 2):
        both, headings = found.frame[list(pair)].dropna(), [found.headings[name] for name in pair]
        if len(both) < 10 or any(map(words.is_moment, headings)) or both.nunique().min() < _FEW:
            continue
        named = all(map(words.is_method, headings))
        alone = len(numbers) == 2 and not shapes.visits(found)
        means, sds = both.abs().mean(), both.std()
        alike = means.max() < (1.5 if named else 1.2) * means.min() and sds.max() < 1.5 * sds.min()
        if alike and (named or alone) and both.corr().iloc[0, 1] > (0.6 if named else 0.9):
            first, second = sorted(pair, key=lambda n: not words.is_reference(found.headings[n]))
            return {"reference": first, "candidate": second}
    return None


def _doses(found: Survey, numbers: list[str]) -> Settings:
    """One response at five or more doses, which span more than a power of ten."""
    columns = [name for name in found.frame if not words.is_replicate(found.headings[name])]
    doses = [name for name in numbers if words.is_dose(found.headings[name])]
    others = [name for name in columns if name in numbers and name not in doses]
    factors = [name for name in columns if name not in numbers]
    if len(doses) != 1 or len(others) != 1 or len(factors) > 1:
        return None
    given = found.frame[doses[0]][lambda values: values > 0]
    if not 5 <= given.nunique() <= min(24, len(given) / 2) or given.max() <= 10 * given.min():
        return None
    return {"dose": doses[0], "outcome": others[0]} | ({"group": factors[0]} if factors else {})


def _replicates(found: Survey, numbers: list[str]) -> Settings:
    """Results by day and by run, replicate or control, with nothing else to explain them."""
    design = [name for name in found.frame if words.is_replicate(found.headings[name])]
    nested = [name for word in ("day", "run") for name in design if word in name.casefold()]
    results = [name for name in numbers if name not in design and found.frame[name].nunique() > 5]
    by = [name for name in found.frame if name not in design + results]
    if not (nested and results) or len(design + by) < 2 or len(by) > 1:
        return None
    if by and not words.is_material(found.headings[by[0]]):
        return None
    outcome: dict[str, Any] = {"outcomes": results} if results[1:] else {"outcome": results[0]}
    return outcome | {"nested": nested} | ({"by": by[0]} if by else {})
