"""The chosen model as readers see it, for the wording, the checks and the figures."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from twinfer.estimates import Estimate, Measure
from twinfer.kinds.mixture import choice
from twinfer.kinds.mixture.settings import Settings
from twinfer.present.posterior import prior_names
from twinfer.present.view import View

_DIP = 0.9


@dataclass(frozen=True)
class Chosen(View[Settings]):
    @property
    def outcome(self) -> str:
        return self.label(self.settings.outcome)

    @cached_property
    def model(self) -> str:
        return self.results.row("comparison", chosen=True)["model"]

    @property
    def prior(self) -> str | None:
        """The set that leads, if the posterior was sampled."""
        return prior_names(self.results)[0] if self.settings.sampled else None

    @property
    def size(self) -> int:
        return choice.components_of(self.model)

    def describe(self, model: str, noun: str = "population") -> str:
        """`2 normal populations`, `one skewed population`."""
        normal = "lognormal" if self.settings.log else "normal"
        if choice.components_of(model) > 1:
            return f"{model} {normal} {noun}s"
        return f"one {normal if model == '1' else model.replace('_', '-')} population"

    @cached_property
    def rivals(self) -> pd.DataFrame:
        """The comparable models, with each one's `lead` over the chosen, and if that is `clear`."""
        table = self.results["comparison"].set_index("model")
        if self.settings.sampled:
            lead = table["elpd_difference"]
            clear = [*map(choice.is_clear, lead.abs(), table["difference_std_error"])]
        else:
            lead = table["bic"][self.model] - table["bic"]
            clear = list(lead.abs() > choice.CLEAR_BIC)
        return table.assign(lead=lead, clear=clear)[lead.notna()]

    @cached_property
    def terms(self) -> dict[str, str]:
        """The sampled terms, as `the mean of component 1`."""
        of = " of the logarithms" * self.settings.log
        return self._terms({"mean": f"the mean{of}", "sd": f"the SD{of}", "weight": "the share"})

    def _terms(self, names: dict[str, str]) -> dict[str, str]:
        if self.size == 1:
            return {f"{part}[1]": names[part] for part in ("mean", "sd")}
        places = range(1, self.size + 1)
        return {f"{p}[{i}]": f"{names[p]} of component {i}" for p in names for i in places}

    @property
    def quantity(self) -> Measure:
        return Measure(self.outcome, null=None, unit=self.unit(self.settings.outcome))

    def measured(self, values: Any) -> Any:
        """From the scale analysed to the unit measured."""
        return np.exp(values) if self.settings.log else values

    def parameters(self, part: str, *, classical: bool = False) -> list[Estimate]:
        """Each component's `mean`, `sd` or `weight`, in the unit measured.

        They are posteriors under the first priors, if there are any, or else maximum likelihood's.
        """
        log, unit = self.settings.log, self.quantity.unit
        measure = {
            "mean": Measure("geometric " * log + "mean", null=None, unit=unit),
            "sd": Measure("geometric " * log + "SD", null=None, unit="" if log else unit),
            "weight": Measure("share", "share", None),
        }[part]
        if classical or not self.settings.sampled:
            found = self.estimates(
                "maximum_likelihood", measure, method="Maximum likelihood", components=self.size
            )
        else:
            found = self.estimates("posterior", measure, prior=self.prior)
        names = self._terms(dict.fromkeys(("mean", "sd", "weight"), measure.name))
        own = [replace(e, term=names[e.term]) for e in found if e.term in names and part in e.term]
        return [e.unlogged(measure) for e in own] if log and part != "weight" else own

    @cached_property
    def cut_points(self) -> list[Estimate]:
        return [replace(e, prior=self.prior) for e in self.estimates("cut_points", self.quantity)]

    @property
    def peaks(self) -> int:
        """Of the fitted density, counting two as one if there is hardly a dip between them."""
        density = self.results.arrays["density"]
        rises = np.diff(density, prepend=0, append=0) > 0
        tops = np.flatnonzero(rises[:-1] & ~rises[1:])
        dips = np.minimum.reduceat(density, tops)[:-1]
        return 1 + int((dips < _DIP * np.minimum(density[tops[:-1]], density[tops[1:]])).sum())


def chosen_in(view: View[Settings]) -> Chosen:
    return Chosen(**{field.name: getattr(view, field.name) for field in fields(view)})
