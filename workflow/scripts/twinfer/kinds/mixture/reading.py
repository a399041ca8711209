"""The chosen model as readers see it, for both wording and figures."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.mixture.choice import SKEWED
from twinfer.kinds.mixture.settings import Settings
from twinfer.present.view import View

_DIP = 0.9


def model_name(model: str) -> str:
    names = {"1": "one normal population", SKEWED: "one skewed population"}
    return names.get(model, f"{model} normal populations")


@dataclass(frozen=True)
class Reading:
    view: View[Settings]

    @property
    def settings(self) -> Settings:
        return self.view.settings

    @property
    def outcome(self) -> str:
        return self.view.label(self.settings.outcome)

    @property
    def unit(self) -> str:
        return self.view.unit(self.settings.outcome)

    @property
    def chosen(self) -> str:
        return self.view.results.row("comparison", chosen=True)["model"]

    @property
    def size(self) -> int:
        return int(self.view.results["fit"]["components"].iloc[0])

    @property
    def description(self) -> str:
        """`2 normal populations`, or on the log scale `2 lognormal populations`."""
        return self.name(self.chosen)

    def name(self, model: str) -> str:
        return model_name(model).replace("normal", "lognormal" if self.settings.log else "normal")

    @property
    def interval_name(self) -> str:
        return "CrI" if self.settings.sampled else "CI"

    @cached_property
    def classical(self) -> dict[str, pd.Series]:
        """By term. Empty where the likelihood has no regular maximum."""
        rows = self.view.results.rows("maximum_likelihood", components=self.size)
        return {row["term"]: row for _, row in rows.iterrows()}

    @cached_property
    def leading(self) -> dict[str, pd.Series]:
        """By term: the posterior under the first priors, or else maximum likelihood."""
        if not self.settings.sampled:
            return self.classical
        table = self.view.results["posterior"]
        return {row["term"]: row for _, row in table.drop_duplicates("term").iterrows()}

    @cached_property
    def labels(self) -> dict[str, str]:
        """The sampled terms, as `the mean of component 1`."""
        of = " log" if self.settings.log else ""
        names = {"mean": f"mean{of}", "sd": f"SD{' of logs' if of else ''}", "weight": "share"}
        if self.size == 1:
            return {f"{term}[1]": f"the {names[term]}" for term in ("mean", "sd")}
        return {
            f"{term}[{index}]": f"the {name} of component {index}"
            for term, name in names.items()
            for index in range(1, self.size + 1)
        }

    def measured(self, values: np.ndarray) -> np.ndarray:
        """From the scale analysed to the unit measured."""
        return np.exp(values) if self.settings.log else values

    def estimate(self, row: pd.Series, *, first: bool = False) -> str:
        """A term in the unit measured. The `first` in a sentence names its interval."""
        values = row[["estimate", "lower", "upper"]].to_numpy(dtype=float)
        level = self.settings.confidence if first else None
        if row["term"].startswith("weight"):
            decimals = max(0, -math.floor(math.log10(100 * np.ptp(values) / 2)))
            share, low, high = (fmt.percent(value, decimals) for value in values)
            return f"{share} ({low} to {high})"
        unit = self.unit if first else ""
        return fmt.estimate(*self.measured(values), unit=unit, level=level, kind=self.interval_name)

    def means(self) -> str:
        """`means −2.1 ms (95% CrI −2.6 to −1.3) and 1.5 (1.1 to 1.9)`."""
        rows = [self.leading[f"mean[{index}]"] for index in range(1, self.size + 1)]
        values = [self.estimate(row, first=not index) for index, row in enumerate(rows)]
        return (
            f"{'geometric ' * self.settings.log}mean{'s' * (self.size > 1)} {fmt.listing(values)}"
        )

    @property
    def peaks(self) -> int:
        """Of the fitted density, counting two as one if there is hardly a dip between them."""
        density = self.view.results.arrays["density"]
        rises = np.diff(density, prepend=0, append=0) > 0
        tops = np.flatnonzero(rises[:-1] & ~rises[1:])
        dips = np.minimum.reduceat(density, tops)[:-1]
        return 1 + int((dips < _DIP * np.minimum(density[tops[:-1]], density[tops[1:]])).sum())
