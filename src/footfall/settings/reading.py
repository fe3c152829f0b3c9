"""Settings of how a file is read. Each settles something that the file alone may leave open."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from footfall.settings.group import SettingsGroup


def _names(value: object) -> object:
    """One name stands for a list of one, and a sheet called 2019 may be written as a number."""
    if isinstance(value, str | int):
        return (str(value),)
    return tuple(map(str, value)) if isinstance(value, list | tuple) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
OF_ONE_FILE = {"year", "site", "afresh"}  # settings that say nothing of the next file


class Reading(SettingsGroup):
    sheet: Names = Field(
        (), description="The sheets of a workbook to read: names or patterns such as '20*'.", examples=[["Table 1"]]
    )
    columns: Names = Field(
        (),
        description="The columns that hold the figures, by heading or pattern. Without it, all that are not rates.",
        examples=[["Arrivals"]],
    )
    keys: Names = Field(
        (), description="The columns that name a series, by heading, if not found rightly.", examples=[["Country"]]
    )
    cells: str | None = Field(
        None,
        description="The range of cells that holds the table, with its headings. B5:N has no last row.",
        examples=["B5:N40"],
    )
    month_column: str | None = Field(
        None, description="The heading of the column of months, where several hold dates.", examples=["Period"]
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, where 1.234 could be read in two ways.", examples=[","]
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None,
        description="The order of day, month and year, where 01/02/03 could be read in two ways.",
        examples=["dmy"],
    )
    year: int | None = Field(
        None,
        ge=1900,
        lt=2100,
        description="The year of a table's first month, if its months have none.",
        examples=[2024],
    )
    era: Literal["buddhist", "roc", "japanese", "short"] | None = Field(
        None,
        description="How a file counts its years, if it does not show: 2023 as 2566, 112, R5 or 23.",
        examples=["roc"],
    )
    year_labels: Literal["start", "end", "calendar"] | None = Field(
        None,
        description="Where a file's financial years have one number: whether 2020 starts or ends in 2020.",
        examples=["start"],
    )
    first_month: int | None = Field(
        None, ge=1, le=12, description="The month that a file's 2019/20 starts in, if it does not show.", examples=[4]
    )
    encoding: str | None = Field(
        None, description="The encoding of a text file, if names come out garbled.", examples=["gb18030"]
    )
    file_unit: float | None = Field(
        None,
        gt=0,
        le=1e12,
        description="What a figure of 1 in the file stands for, where it is unclear, or is not the history's unit.",
        examples=[1000],
    )
    site: str | None = Field(
        None,
        min_length=1,
        description="Whose figures a file holds, where its headings do not say. Give it as a flag, for one file.",
        examples=["Abbey"],
    )
    afresh: bool = Field(False, description="Read a file without regard to how earlier ones of its shape were read.")
    sum_days: bool = Field(False, description="Add daily or hourly rows up to months. Unfinished months are left out.")
    sum_rows: bool = Field(False, description="Add up the rows of a table that have the same names and month.")

    @field_validator("cells")
    @classmethod
    def _range(cls, cells: str | None) -> str | None:
        plain = cells and re.sub(r"[$\s]", "", cells).upper()
        if plain and not re.fullmatch(r"[A-Z]{1,3}\d{0,8}:[A-Z]{1,3}\d{0,8}", plain):
            raise ValueError(f"{cells!r} is not a range of cells; write one as B5:N40, or B5:N")
        return plain

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        try:
            b"a".decode(name or "utf-8", "ignore")
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding; try utf-8, cp1252 or gb18030") from None
        return name
