"""The columns of a description, as both its figures and its text need them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from twinfer import formatting as fmt
from twinfer.errors import UserError, suggestion
from twinfer.kinds.describe.facts import Levels
from twinfer.kinds.describe.settings import Settings, Style
from twinfer.names import fold
from twinfer.present.levels import named
from twinfer.present.view import View

SKEWED_BEYOND = 1
MOST_LEVELS = 30


@dataclass(frozen=True)
class Described:
    """One column of the table."""

    name: str
    type: str
    level_names: list[str]
    statistics: dict[str, np.ndarray]
    """Each an array by group, everyone first, and by level. Numbers have one level."""
    chosen: Style
    smd: float
    """The difference between two groups, or its mean size over more pairs."""

    def __getitem__(self, statistic: str) -> np.ndarray:
        """By group, for a column of numbers."""
        return self.statistics[statistic][:, 0]

    @property
    def style(self) -> Style:
        skewed = abs(self["skewness"][0]) > SKEWED_BEYOND
        return self.chosen if self.chosen != "auto" else "median" if skewed else "mean"

    @property
    def varies(self) -> bool:
        return len(self.level_names) > 1 or self["sd"][0] > 0

    @property
    def thin(self) -> bool:
        """Whether so many levels share so few rows that chance alone gives a large difference."""
        counts = self.statistics["n"][1:]
        return counts.shape[1] > 5 and bool(counts.sum() < 10 * counts.size)

    @property
    def divides_groups(self) -> bool:
        """Whether two groups differ too completely to have a standardised difference."""
        if self.type == "factor":
            held = self.statistics["n"][1:] > 0
            held = held[held.any(axis=1)]
            return not self.thin and not (held @ held.T).all()
        return len(set(self["mean"][1:][self["sd"][1:] == 0])) > 1

    @property
    def comparable(self) -> bool:
        """A mean over pairs that lacked the furthest pair would understate the difference."""
        return not (self.thin or np.isnan(self.smd) or self.divides_groups)

    def levels(self, most: int = MOST_LEVELS, kept: int = 10) -> tuple[list[str], np.ndarray]:
        """Names, and counts by group and level. Beyond `most`, all but `kept` levels are merged."""
        names, counts = self.level_names, self.statistics["n"]
        if self.type == "binary":
            ones = np.nan_to_num(self["mean"] * self["n"]).round()
            return ["0", "1"], np.c_[self["n"] - ones, ones]
        if len(names) <= most:
            return names, counts
        order = np.argsort(-counts[0], kind="stable")
        common, rare = np.sort(order[:kept]), order[kept:]
        merged = np.c_[counts[:, common], counts[:, rare].sum(axis=1)]
        return [*(names[index] for index in common), fmt.count(len(rare), "other")], merged

    def texts(self, statistic: str) -> list[str]:
        """A statistic in each group, with as many decimals as the column's spread calls for."""
        values, spread = self[statistic], self["sd"][0]
        if statistic not in ("mean", "sd"):
            spread = min(spread, self["q3"][0] - self["q1"][0] or spread)
            fractional = any((self[name] % 1 > 0).any() for name in ("median", "q1", "q3"))
            spread = spread if fractional else max(spread, 20.0)
        texts = [
            fmt.number(value, spread / 2) if spread > 0 or np.isnan(value) else fmt.exact(value)
            for value in values
        ]
        if statistic in ("min", "max"):
            # An extreme is a value in the file, so it keeps its digits unless they are many.
            texts = [
                own if text != fmt.ABSENT and len(own) <= len(text) + 3 else text
                for text, own in zip(texts, map(fmt.exact, values), strict=True)
            ]
        return [text.replace(",", "") for text in texts] if "year" in fold(self.name) else texts


class Sample:
    """`columns` are those that have a place in the table. `sizes` begins with everyone's."""

    def __init__(self, view: View[Settings]) -> None:
        results, group, facts = view.results, view.settings.group, view.results.fact(Levels)
        self.view, self.events = view, facts.events
        self.groups = [named(view, group or "", level) for level in facts.groups]
        self.by = f" by {view.label(group)}" if group else ""
        self.sizes = results["groups"]["n"].tolist()
        self.columns = list(self._described())

    def _described(self) -> Iterator[Described]:
        results, styles, smd = self.view.results, _styles(self.view), {}
        if (groups := len(self.groups)) > 1:
            table, size = ("differences", "estimate") if groups == 2 else ("balance", "mean")
            smd = dict(zip(results[table]["column"], results[table][size], strict=True))
        # Its rows run by column, then by group, then by level.
        summary = results["summary"]
        places, levels = summary.groupby("column").indices, summary["level"].to_numpy()
        numbers = {name: summary[name].to_numpy(float) for name in summary.columns[3:]}
        for name, form in results["columns"][["column", "type"]].to_numpy():
            if form in ("number", "binary", "factor"):
                rows = places[name].reshape(len(self.sizes), -1)
                own = {statistic: values[rows] for statistic, values in numbers.items()}
                yield Described(
                    name, form, list(levels[rows[0]]), own, styles[name], smd.get(name, np.nan)
                )


def _styles(view: View[Settings]) -> dict[str, Style]:
    names, chosen = view.results["columns"]["column"].tolist(), view.settings.summary
    if isinstance(chosen, str):
        return dict.fromkeys(names, chosen)
    for name in (name for name in chosen if fold(name) not in map(fold, names)):
        raise UserError(f'"{name}" is not described here. {suggestion(name, names)}', "summary")
    folded = {fold(name): style for name, style in chosen.items()}
    return {name: folded.get(fold(name), "auto") for name in names}


def smd_text(value: float) -> str:
    return fmt.number(value, 0.1)
