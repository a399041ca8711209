"""The settings of one dataset: how its file is read, and how it is prepared."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from twinfer.config.base import Block, Name, OneOrMore
from twinfer.config.preparation import Average, Join, Keyworded, Named, Stack
from twinfer.errors import UserError, quoted

# The units in which a duration can be given.
SECONDS = {
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("wk", "week", "weeks"), 604_800),
}


class ColumnSettings(Block):
    """What the file itself does not say about a column."""

    type: Literal["factor", "number"] | None = None
    """`factor` for codes that are not quantities."""
    levels: Named | None = None
    """The values of a factor in order, or `code: name` for each. The first is the reference."""
    label: str | None = None
    """The column's name in figures and the report, as it reads within a sentence."""
    unit: str | None = None
    """The unit shown beside its values. Durations are converted to it; their default is `h`."""
    format: Literal["h:mm", "m:ss"] | None = None
    """What the two parts of a duration such as `2:30` are."""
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
    def codes(self) -> list[str]:
        """The levels as the cells spell them."""
        return list(self.levels or [])

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        levels = self.codes
        if repeated := sorted({level for level in levels if levels.count(level) > 1}):
            raise UserError(f"{quoted(repeated)} is listed twice. List each level once.", "levels")
        if levels and self.type == "number":
            raise UserError("A column of numbers has no levels. Remove one of the two.", "type")
        return self


class DatasetSettings(Keyworded):
    """A table, how to read it and how to prepare it."""

    path: Name
    """The file, relative to the study, such as `data/raw/trial.csv`."""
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
    derive: dict[Name, Name] = {}
    """New columns, each with its expression, such as `change: after - before`."""
    average: Average | None = None
    """Replace replicates by their mean."""
