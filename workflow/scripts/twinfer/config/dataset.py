"""The settings of one dataset: how its file is read, and how it is prepared."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from twinfer.config.base import Block, Name, OneOrMore
from twinfer.config.preparation import Average, Join, Keyworded, Named, Stack, derivation_order
from twinfer.config.where import Expression, Where
from twinfer.errors import UserError, quoted
from twinfer.names import fold

# The units in which a duration can be given.
SECONDS = {
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("wk", "week", "weeks"), 604_800),
}

Below = Literal["half", "sqrt2", "limit", "zero"]
Above = Literal["limit", "double"]
_STEPS = ("join", "stack", "derive", "where", "average")
_WITH_FROM = {"from_", "id", "subjects", "columns", "count", "below_limit", "above_limit", *_STEPS}


class ColumnSettings(Block):
    """What the file itself does not say about a column."""

    type: Literal["factor", "number", "date"] | None = None
    """`factor` for codes that are not quantities."""
    levels: Named | None = None
    """The values of a factor in order, or `code: name` for each. The first is the reference."""
    label: str | None = None
    """The column's name in figures and the report, as it reads within a sentence."""
    unit: str | None = None
    """The unit shown beside its values. Durations are converted to it; their default is `h`."""
    format: Literal["dmy", "mdy", "ymd", "h:mm", "m:ss"] | None = None
    """The order of day, month and year in a date, or the parts of a duration such as `2:30`."""
    earliest_year: Annotated[int, Field(ge=1600, le=2100)] | None = None
    """For dates with years of two digits, which then lie in the hundred years from this one."""
    below_limit: Below | None = None
    """What a value such as `<5` becomes: 2.5, 5/√2, 5 or 0."""
    above_limit: Above | None = None
    """What a value such as `>500` becomes: 500 or 1000."""
    detection_limit: PositiveFloat | None = None
    """The limit below which cells such as `ND`, `BLQ` and `<LOD` lie."""
    missing: OneOrMore[str] | None = None
    """Values that mean missing in this column alone."""
    real: OneOrMore[float] | None = None
    """Values such as 999 that were measured, although they look like codes for missing."""
    identifier: bool | None = None
    """Whether its values identify people or rows, and so stay out of the results. By default its
    heading and values decide."""
    blanks: Literal["missing", "as_above"] | None = None
    """`as_above` gives each empty cell the value above it, for names that are typed only once."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark in this column alone."""

    @property
    def converts(self) -> bool:
        """Whether the unit may change the values, as it does those of durations and percentages."""
        return self.unit in (*SECONDS, "%")

    @property
    def dated(self) -> bool:
        return (
            self.type == "date" or self.format in ("dmy", "mdy", "ymd") or bool(self.earliest_year)
        )

    @property
    def has_limits(self) -> bool:
        return bool(self.below_limit or self.above_limit or self.detection_limit)

    @property
    def changes_cells(self) -> bool:
        return bool(self.model_dump(exclude={"label", "unit"}, exclude_none=True))

    @property
    def codes(self) -> list[str]:
        """The levels as the cells spell them."""
        return list(self.levels or [])

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        levels = self.codes
        if repeated := sorted(level for level, times in Counter(levels).items() if times > 1):
            raise UserError(f"{quoted(repeated)} is listed twice. List each level once.", "levels")
        if levels and self.type == "number":
            raise UserError("A column of numbers has no levels. Remove one of the two.", "type")
        roles = {
            "a factor": levels or self.type == "factor",
            "dates": self.dated,
            "numbers": self.type == "number" or self.has_limits or self.format in ("h:mm", "m:ss"),
        }
        if len(given := [role for role in roles if roles[role]]) > 1:
            raise UserError(
                f"It has settings both for {given[0]} and for {given[1]}. Keep one sort."
            )
        return self


class DatasetSettings(Keyworded):
    """A table, how to read it and how to prepare it."""

    path: str = ""
    """The file, relative to the study, such as `data/raw/trial.csv`, or a pattern for several."""
    from_: Name | None = None
    """Another dataset to start from, in place of `path`."""
    id: Name | None = None
    """The column that says whom a row belongs to, or `none` if every row is independent."""
    subjects: Name | None = None
    """A plural noun for what the rows are about, such as `patients`, for the report's sentences."""
    columns: dict[str, ColumnSettings] = {}
    """Levels, types, labels and units, by column."""
    names: OneOrMore[Name] | None = None
    """The columns' names, for a file with no header row. With `header`, they replace that row."""
    header: PositiveInt | None = None
    """The line or row that holds the columns' names, counted from 1."""
    skip: OneOrMore[PositiveInt] | None = None
    """Lines or rows to leave out, such as units, totals or a footnote."""
    keep: OneOrMore[PositiveInt] | None = None
    """Lines or rows that are data although they look like units or totals."""
    range: (
        Annotated[str, Field(pattern=r"^[A-Za-z]{1,3}[1-9]\d*:[A-Za-z]{1,3}([1-9]\d*)?$")] | None
    ) = None
    """The cells that hold the table, such as `B7:D30`, or `B7:D` down to the last row."""
    hidden_rows: Literal["keep", "skip"] | None = None
    """What to do with the rows that a sheet hides or filters out."""
    short_rows: Literal["refuse", "pad"] = "refuse"
    """`pad` takes the absent last fields of a short line as missing."""
    count: Name | None = None
    """A column that says how many observations each row stands for, or `none`."""
    missing: OneOrMore[str] | None = None
    """Values that mean missing, besides empty cells and `NA`."""
    below_limit: Below | None = None
    """The rule for values such as `<5`, in every column of numbers."""
    above_limit: Above | None = None
    """The rule for values such as `>500`, in every column of numbers."""
    sheet: Name | None = None
    """The sheet of a workbook, or the table of a SAS transport file."""
    separator: Name | None = None
    """The character between fields, or `tab` or `space`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    encoding: Name | None = None
    """The text encoding, such as `utf-8`, `cp1252` or `cp932`."""
    catalogue: Name | None = None
    """The `.sas7bcat` file that holds a SAS table's value labels, relative to the study."""
    join: Join | None = None
    """Add the columns of another dataset to each row."""
    stack: Stack | None = None
    """Put columns that stand side by side under one another."""
    derive: dict[Name, Expression] = {}
    """New columns, each with its expression, such as `change: after - before`."""
    where: Where = {}
    """Rows to keep, as in an analysis."""
    average: Average | None = None
    """Replace replicates by their mean."""

    @field_validator("derive", mode="before")
    @classmethod
    def _check_commas(cls, raw: Any) -> Any:
        for name in raw if isinstance(raw, dict) else ():
            if raw[name] == "" and ")" in name:
                raise UserError(
                    'Inside braces a comma ends a value, so quote it: {band: "cut(age, 40, 60)"}.'
                )
        return raw

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.path) == bool(self.from_):
            raise UserError(
                "Give either `path`, such as data/raw/trial.csv, or `from`, the name of another "
                "dataset.",
                "path",
            )
        for key in sorted(self.model_fields_set - _WITH_FROM) if self.from_ else ():
            raise UserError(f'It concerns a file, so it belongs in dataset "{self.from_}".', key)
        derivation_order(self.derive)
        return self

    @property
    def inputs(self) -> dict[str, str]:
        """The datasets that it needs, by the key that names each."""
        given = {"from": self.from_, "join.with": self.join and self.join.with_}
        return {key: name for key, name in given.items() if name}

    @property
    def has_steps(self) -> bool:
        return bool(self.from_) or any(getattr(self, step) for step in _STEPS)

    def makes(self, column: str) -> bool:
        stacked = [self.stack.as_, self.stack.value] if self.stack else []
        return fold(column) in map(fold, [*self.derive, *stacked])

    @property
    def counts_later(self) -> bool:
        """Whether `count` is a column that no file of its own holds."""
        return bool(self.count and (self.from_ or self.makes(self.count)))

    def for_reading(self) -> Self:
        """Without what only the later steps see. `join` stays, to excuse unknown columns."""
        numbered = ["row", "row_number"] if self.stack else []
        columns = {
            name: own
            for name, own in self.columns.items()
            if not (self.makes(name) or name in numbered)
        }
        for name, value in self.columns.items():
            if self.stack and fold(name) == fold(self.stack.value):
                columns = _with_spelling(columns, list(self.stack.columns), value)
        later: dict[str, object] = {"derive": {}, "where": {}}
        later |= dict.fromkeys(["stack", "average", "subjects"])
        count = None if self.counts_later else self.count
        return self.model_copy(update=later | {"columns": columns, "count": count})


def _with_spelling(
    columns: dict[str, ColumnSettings], stacked: list[str], value: ColumnSettings
) -> dict[str, ColumnSettings]:
    """How the stacked values are written must be known when their own columns are read."""
    keys = {"decimal", "format", "earliest_year", *["unit"] * value.converts}
    shared = value.model_dump(include=keys, exclude_none=True)
    spelt = {fold(name): name for name in columns}
    found = dict(columns)
    for name in (spelt.get(fold(each), each) for each in stacked if shared):
        own = found.get(name, ColumnSettings()).model_dump(exclude_none=True)
        found[name] = ColumnSettings(**shared | own)
    return found
