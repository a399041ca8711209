"""The settings that every kind of analysis shares, and what each kind must say about itself."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, Self, TypeVar, get_args

from pydantic import Field, model_validator

from twinfer.config.base import Block, Confidence, Name
from twinfer.config.figures import FigureSettings
from twinfer.config.manuscript import ManuscriptSettings
from twinfer.config.where import Where, where_columns
from twinfer.errors import UserError
from twinfer.formula.terms import parse_formula
from twinfer.names import fold, natural_order
from twinfer.tables.censoring import statuses_beside
from twinfer.tables.headings import id_columns
from twinfer.tables.match import find_column

Priors = TypeVar("Priors", bound=Block)
Built = TypeVar("Built")


@dataclass(frozen=True)
class Use:
    """One column that an analysis reads."""

    key: str
    """The setting that names the column, for messages."""
    column: str
    role: Literal["number", "censored_number", "factor", "as_read", "feature"] = "as_read"
    """`factor` holds even for numeric codes; `as_read` follows the values and the declarations.
    So does `feature`, except that a few numbers written as codes, such as `01`, are a factor."""
    levels: tuple[str, ...] | None = None
    """Keep only rows with these levels, in this order. The others count as filtered."""
    keep_missing: bool = False
    """Leave this column's gaps in, for a kind that handles them column by column."""
    optional: bool = False
    """Set the column aside if it cannot be read, because the user did not ask for it by name."""
    listed: bool = False
    """One of a list that the analysis can do without, as it does if this is an identifier."""
    random: bool = False
    """Its levels have random effects, or a covariance of their own."""

    @property
    def groups_rows(self) -> bool:
        """Whether the analysis allows for rows of one level being alike, and shows no level."""
        return self.random or self.key in ("pair_by", "cluster")

    @property
    def in_model(self) -> bool:
        """Whether each of its levels has an estimate of its own."""
        return self.key in ("formula", "adjust_for", "by")


def refuse_repeats(uses: Iterable[Use], may_share: frozenset[str] = frozenset()) -> None:
    """Refuse a column that is named twice, under one setting or two."""
    named: dict[str, Use] = {}
    for use in uses:
        first = named.setdefault(fold(use.column), use)
        if first is use or {first.key, use.key} <= may_share:
            continue
        if first.key == use.key:
            raise UserError(f'"{use.column}" is listed twice. List it once.', use.key)
        message = f'"{use.column}" is already in `{first.key}`. Name another column.'
        raise UserError(message, use.key)


def listed_or_rest(
    key: str, listed: Sequence[str] | None, columns: Sequence[str], taken: Sequence[Use]
) -> list[Use]:
    """The listed columns, or else all but those `taken`. Each keeps its own gaps."""
    used = {fold(use.column) for use in taken}
    names = listed or [name for name in columns if fold(name) not in used]
    return [Use(key, name, keep_missing=True, optional=not listed, listed=True) for name in names]


class AnalysisSettings(Block):
    """Settings of every analysis."""

    rule: ClassVar[Literal["classical_test", "fit_model", "resample"]] = "classical_test"
    # Settings that no computation sees, so that changing one only redraws and rewords.
    display_only: ClassVar[frozenset[str]] = frozenset({"title", "figure", "manuscript"})
    posterior_only: ClassVar[frozenset[str]] = frozenset()
    follows_study_confidence: ClassVar[bool] = True
    # Settings that may name the same column. Otherwise a column has one role.
    may_share: ClassVar[frozenset[str]] = frozenset()

    kind: Name
    """The kind of analysis."""
    data: Name
    """The name of a dataset."""
    title: str | None = None
    """The heading in the report."""
    confidence: Confidence = 0.95
    """The level of every interval. The default is the study's."""
    where: Where = {}
    """Rows to keep: a condition such as `age < 65 & sex == "f"`, or a block such as
    `{sex: [f], age: {min: 20, max: 60}}`, whose bounds are included."""
    figure: FigureSettings = Field(default_factory=FigureSettings)
    """The settings of `figures`, for this analysis alone."""
    manuscript: ManuscriptSettings = Field(default_factory=ManuscriptSettings)
    """Its tables and figures in `report.docx`."""

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        # Beside a formula, a term may also be a cluster, a stratum or a subgroup.
        if not hasattr(self, "formula"):
            refuse_repeats(self.uses([]), self.may_share)
        return self

    def uses(self, columns: Sequence[str]) -> list[Use]:
        """The columns read, apart from those in `where`, given all that the table offers."""
        raise NotImplementedError

    def columns_read(self, columns: Sequence[str], dataset_id: str | None) -> list[str]:
        """Every column that the results depend on, as the table spells it."""
        wanted = [use.column for use in self.uses(columns)] + list(where_columns(self.where))
        wanted += [name for where in self.conditions for name in where_columns(where)]
        wanted += [name for rank in id_columns(columns, dataset_id) for name in rank]
        wanted += [name for own in self.measured for name in statuses_beside(own, columns)]
        names = dict.fromkeys(columns)
        return list(dict.fromkeys(filter(None, (find_column(name, names) for name in wanted))))

    @property
    def measured(self) -> tuple[str, ...]:
        """The outcome's columns, where it is taken to be known in full and never censored."""
        if text := getattr(self, "formula", None):
            formula = parse_formula(text)
            return () if formula.times else formula.response.columns
        return tuple(filter(None, [getattr(self, "outcome", None)]))

    @property
    def conditions(self) -> list[Where]:
        """For a kind that only counts people: conditions that it wants judged in every row."""
        return []

    @property
    def takes_first_rows(self) -> bool:
        """Whether it uses only each person's first row, and so may be given several."""
        return False

    @property
    def imputed(self) -> list[str]:
        """The columns whose gaps are filled, so that they cost no row."""
        return []

    @property
    def sampled(self) -> bool:
        return False


class BayesianSettings(AnalysisSettings, Generic[Priors]):
    """Settings of an analysis with a posterior."""

    posterior_only: ClassVar[frozenset[str]] = frozenset({"priors", "bayes"})

    bayes: bool = True
    """`false` skips sampling."""
    priors: dict[Name, Priors] = {}
    """Named sets of priors. Whatever a set leaves out is weak and scaled to the data."""

    @property
    def sampled(self) -> bool:
        return self.bayes

    def prior_sets(self) -> dict[str, Priors]:
        """The sets to sample under, by name, so that their order in the config moves nothing."""
        _, own_priors = get_args(type(self).model_fields["priors"].annotation)
        names = sorted(self.priors, key=lambda name: (name != "default", natural_order(name)))
        return {name: self.priors[name] for name in names} or {"default": own_priors()}

    def under_priors(self, build: Callable[[Priors], Built]) -> dict[str, Built]:
        """What `build` makes of each set, such as a model."""
        return {name: build(priors) for name, priors in self.prior_sets().items()}
