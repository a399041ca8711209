"""The columns of a description, as both its figures and its text need them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer import formatting as fmt
from twinfer.errors import UserError, suggestion
from twinfer.kinds.describe.facts import Levels
from twinfer.kinds.describe.settings import Settings, Style
from twinfer.names import fold
from twinfer.present.levels import named
from twinfer.present.view import View

SKEWED_BEYOND = 1


@dataclass(frozen=True)
class Described:
    """One column of the table. Its rows run by group, everyone first, and then by level."""

    name: str
    type: str
    rows: pd.DataFrame
    groups: int
    chosen: Style
    smd: float
    """The difference between two groups, or its mean size over more pairs."""

    def by_group(self, statistic: str) -> np.ndarray:
        """An array by group and level. Numbers have one level."""
        return self.rows[statistic].to_numpy(dtype=float).reshape(self.groups, -1)

    @property
    def style(self) -> Style:
        skewed = abs(self.rows["skewness"].iloc[0]) > SKEWED_BEYOND
        return self.chosen if self.chosen != "auto" else "median" if skewed else "mean"

    @property
    def varies(self) -> bool:
        return len(self.rows) > self.groups or self.rows["sd"].iloc[0] > 0

    @property
    def thin(self) -> bool:
        """Whether so many levels share so few rows that chance alone gives a large difference."""
        counts = self.by_group("n")[1:]
        return counts.shape[1] > 5 and bool(counts.sum() < 10 * counts.size)

    @property
    def comparable(self) -> bool:
        return not (self.thin or np.isnan(self.smd))

    @property
    def divides_groups(self) -> bool:
        """Whether two groups differ too completely to have a standardised difference."""
        if self.type == "factor":
            held = self.by_group("n")[1:] > 0
            held = held[held.any(axis=1)]
            return not self.thin and not (held @ held.T).all()
        return len(set(self.by_group("mean")[1:][self.by_group("sd")[1:] == 0])) > 1

    def levels(self, most: int = 30, kept: int = 10) -> tuple[list[str], np.ndarray]:
        """Names, and counts by group and level. Beyond `most`, all but `kept` levels are merged."""
        counts = self.by_group("n")
        if self.type == "binary":
            ones = np.nan_to_num(self.by_group("mean") * counts).round()
            return ["0", "1"], np.c_[counts - ones, ones]
        names = self.rows["level"].tolist()[: counts.shape[1]]
        if len(names) <= most:
            return names, counts
        order = np.argsort(-counts[0], kind="stable")
        common, rare = np.sort(order[:kept]), order[kept:]
        merged = np.c_[counts[:, common], counts[:, rare].sum(axis=1)]
        return [*(names[index] for index in common), fmt.count(len(rare), "other")], merged

    def texts(self, statistic: str) -> list[str]:
        """A statistic in each group, with as many decimals as the column's spread calls for."""
        values, overall = self.by_group(statistic)[:, 0], self.rows.iloc[0]
        spread = overall["sd"]
        if statistic not in ("mean", "sd"):
            spread = min(spread, overall["q3"] - overall["q1"] or spread)
            quartiles = self.rows[["median", "q1", "q3"]].dropna().to_numpy()
            spread = spread if (quartiles % 1).any() else max(spread, 20.0)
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
        self.view, self.levels, self.events = view, facts.groups, facts.events
        self.groups = [named(view, group or "", level) for level in self.levels]
        self.by = f" by {view.label(group)}" if group else ""
        self.sizes = results["groups"]["n"].tolist()
        smd = {}
        if len(self.groups) > 1:
            table, size = (
                ("differences", "estimate") if len(self.groups) == 2 else ("balance", "mean")
            )
            smd = dict(zip(results[table]["column"], results[table][size], strict=True))
        rows, styles = dict(list(results["summary"].groupby("column", sort=False))), _styles(view)
        self.columns = [
            Described(name, form, rows[name], len(self.sizes), styles[name], smd.get(name, np.nan))
            for name, form in results["columns"][["column", "type"]].to_numpy()
            if form in ("number", "binary", "factor")
        ]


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
