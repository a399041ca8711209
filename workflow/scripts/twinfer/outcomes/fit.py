"""Analysing each outcome by itself, and then adjusting and stacking what they give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from twinfer import compute, kinds
from twinfer.config.analysis import AnalysisSettings, Use
from twinfer.config.outcomes import OutcomesSettings
from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.outcomes.facts import Members, Unsampled
from twinfer.outcomes.leads import leading
from twinfer.present.view import View
from twinfer.progress import Progress
from twinfer.results import Losses, Results, as_facts
from twinfer.stats.multiplicity import adjusted
from twinfer.tables.censoring import statuses_beside
from twinfer.tables.people import count_people
from twinfer.tables.select import analysis_data, select
from twinfer.tables.table import TypedTable

MOST_IN_FULL = 200
"""More outcomes make a panel, of which only the best are checked, sampled and tabled."""
BEST = 20
_STEPS = ["read", "filtered", "missing", "analysed"]
_NUMBERS = ["estimate", "std_error", "lower", "upper", "p_value"]
_COLUMNS = ["outcome", "contrast", "measure", "n", *_NUMBERS, "p_adjusted", "sd", "note"]

Recall = Callable[[AnalysisSettings, str, Callable[[], Results]], Results]


@dataclass
class Family:
    table: TypedTable
    settings: OutcomesSettings
    seed: int = 1
    name: str = ""
    recall: Recall = lambda settings, what, work: work()
    """Gives what was computed before under the same settings and data, or else does the work."""
    public: Callable[[str], str] = str
    """Makes a reason or a path fit for `results/`."""
    members: dict[str, Results] = field(default_factory=dict)
    """The whole results of the outcomes in detail, after either step."""

    def data(self, outcome: str) -> Data:
        data = analysis_data(self.table, self.settings.for_outcome(outcome))
        # Kinds put these two in their tables and sentences.
        reasons = {column: self.public(reason) for column, reason in data.set_aside.items()}
        return replace(data, source=self.public(data.source), set_aside=reasons)

    def outcomes(self) -> list[str]:
        return self.settings.outcome_columns(self.table.names, self.table.id)

    def together(self) -> Data:
        """The rows that have all but the outcomes, with every outcome that can be read."""
        own = [Use("outcomes", name, keep_missing=True, optional=True) for name in self.outcomes()]
        return select(self.table, self.settings.shared_uses([]) + own, self.settings.where)

    def check(self) -> None:
        """Refuse only if no outcome at all could be analysed."""
        errors = []
        for outcome in self.outcomes():
            try:
                return compute.check(self.data(outcome), self.settings.for_outcome(outcome))
            except UserError as error:
                errors.append(error)
        raise errors[0]

    def classical(self) -> Results:
        outcomes = self.outcomes()
        panel = len(outcomes) > MOST_IN_FULL
        screened = self._screen(outcomes) if panel else {}
        done = set(screened["outcomes"]["outcome"]) if screened else set()
        fitted, errors = _each([name for name in outcomes if name not in done], self._fit)
        if not fitted and not done:
            raise errors[outcomes[0]]
        tables = _stacked(fitted)
        tables |= {name: pd.concat([own, tables.get(name)]) for name, own in screened.items()}
        notes = {name: self.public(str(error)) for name, error in errors.items()}
        failed = pd.DataFrame(notes.items(), columns=["outcome", "note"]) if notes else None
        found = pd.concat([tables["outcomes"], failed]).reindex(columns=_COLUMNS)
        place = {name: at for at, name in enumerate(outcomes)}
        found = found.sort_values("outcome", key=lambda c: c.map(place), kind="stable")
        found = found.reset_index(drop=True).astype({"n": "Int64", "note": "str"})
        found["p_adjusted"] = adjusted(found["p_value"].to_numpy(), self.settings.multiplicity)
        detailed = found[found["note"].isna()]
        if panel:
            detailed = detailed.sort_values("p_value", kind="stable")
        names = detailed["outcome"].unique()[: BEST if panel else None].tolist()
        self.members = {name: fitted.get(name) or self._analyse(name) for name in names}
        if screened:
            tables = _stacked(fitted | self.members) | {"rows": tables["rows"]}
        del tables["outcomes"]
        needed = [] if self.settings.imputed else self.settings.shared_uses([])
        shared = select(self.table, needed, self.settings.where)
        losses = Losses(shared.missing_by_column, shared.missing_by_level, None, {})
        members = Members(names, panel, shared.missing, losses)
        return Results({"outcomes": found} | tables, as_facts(members))

    def posterior(self, fitted: Mapping[str, Results]) -> Results:
        few = len(fitted) <= BEST

        def sample(outcome: str) -> Results:
            own, name = self.settings.for_outcome(outcome), f"{self.name}/{outcome}"
            load = partial(self.data, outcome)
            work = partial(compute.posterior, load, own, self.seed, name, fitted[outcome])
            if few:
                return self.recall(own, "draws", work)
            return self.recall(own, "summary", lambda: replace(work(), draws={}))

        self.members, errors = _each(list(fitted), sample)
        if not self.members:
            raise next(iter(errors.values()))
        reasons = Unsampled({name: self.public(str(error)) for name, error in errors.items()})
        return Results(_stacked(self.members), as_facts(reasons), draws=_draws(self.members))

    def _fit(self, outcome: str) -> Results:
        own = self.settings.for_outcome(outcome)
        return self.recall(own, "fit", partial(self._analyse, outcome))

    def _analyse(self, outcome: str) -> Results:
        own, data = self.settings.for_outcome(outcome), self.data(outcome)
        results = compute.classical(data, own, self.seed, self.name)
        view = View(self.name, own.model_copy(update={"bayes": False}), results, lambda: data)
        rows = [
            vars(lead.saved or lead.shown)
            | {"contrast": lead.contrast, "measure": lead.shown.measure.name, "sd": lead.sd}
            | {"n": lead.n or view.n}
            for lead in leading(view)
        ]
        if not rows:
            raise UserError("These data give no estimate for it.", "outcomes")
        leads = pd.DataFrame(rows, columns=["contrast", "measure", "n", *_NUMBERS, "sd"])
        return results | Results({"outcomes": leads})

    def _screen(self, outcomes: list[str]) -> dict[str, pd.DataFrame]:
        """`outcomes` and `rows` for all that the kind can analyse at once."""
        if not (screen := getattr(kinds.load(self.settings.kind, "classical"), "screen", None)):
            return {}
        try:
            count_people(self.table, np.ones(len(self.table.source.lines), bool), self.settings)
            data = self.together()
            numeric, columns = (
                set(data.frame.columns[data.frame.dtypes == np.float64]),
                self.table.names,
            )
            # A time that may be censored goes by itself, so that it meets that refusal.
            plain = [n for n in outcomes if n in numeric and not statuses_beside(n, columns)]
            found = screen(data, self.settings, plain)
        except UserError:
            # The fault may lie only in rows that some outcomes lack.
            return {}
        if found is None or found.empty:
            return {}
        n, eligible = found["n"].to_numpy(), data.read - data.filtered
        counts = np.broadcast_arrays(data.read, data.filtered, eligible - n, n)
        rows = {"outcome": found["outcome"].repeat(4), "step": _STEPS * len(n)}
        return {"outcomes": found, "rows": pd.DataFrame(rows | {"rows": np.ravel(counts, "F")})}


def _each(
    outcomes: list[str], work: Callable[[str], Results]
) -> tuple[dict[str, Results], dict[str, UserError]]:
    done, errors, advance = {}, {}, Progress(len(outcomes), f"{len(outcomes):,} outcomes")
    for outcome in outcomes:
        try:
            done[outcome] = work(outcome)
        except UserError as error:
            errors[outcome] = error
        advance()
    return done, errors


def _stacked(members: Mapping[str, Results]) -> dict[str, pd.DataFrame]:
    """Each table with the further key `outcome`. A kind's own column of that name holds levels."""
    parts: dict[str, dict[str, pd.DataFrame]] = {}
    for outcome, results in members.items():
        for name, table in results.tables.items():
            parts.setdefault(name, {})[outcome] = table.rename(columns={"outcome": "outcome_level"})
    return {
        name: pd.concat(own, names=["outcome"]).reset_index(level=0).reset_index(drop=True)
        for name, own in parts.items()
    }


def _draws(members: Mapping[str, Results]) -> dict[str, dict[str, np.ndarray]]:
    """Under terms such as `pain: difference`, in as many chains and draws as they all have."""
    found: dict[str, dict[str, np.ndarray]] = {}
    for outcome, results in members.items():
        for prior, terms in results.draws.items():
            own = {f"{outcome}: {term}": values for term, values in terms.items()}
            found.setdefault(prior, {}).update(own)
    for terms in found.values():
        chains = min(len(values) for values in terms.values())
        length = min(values.size for values in terms.values()) // chains
        terms |= {t: v.ravel()[: chains * length].reshape(chains, -1) for t, v in terms.items()}
    return found
