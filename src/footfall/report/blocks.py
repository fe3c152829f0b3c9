"""What a report is put together from. Every string is plain text: the page and the markdown each escape it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from footfall.report.charts import Chart, Stencil
from footfall.report.contents import Contents
from footfall.report.wording import BLANK


class Link(str):
    """A text that opens a series' view, on a page that has one."""

    series: str

    def __new__(cls, text: str, series: str) -> Self:
        link = super().__new__(cls, text)
        link.series = series
        return link


def links(contents: Contents, names: Iterable[str]) -> list[str]:
    """Each name as the reader's language has it, leading to its view."""
    return [Link(contents.label(name), name) if name in contents.hierarchy.rows else name for name in names]


@dataclass(frozen=True)
class Point:
    """A figure to quote, with the sentence that makes it true."""

    label: str
    figure: str
    sentence: str
    tone: str = ""


@dataclass(frozen=True)
class Highlights:
    """A few series, picked out beside the first chart."""

    title: str
    points: Sequence[Point]
    note: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    DRAWN: ClassVar = 500  # rows that are worth a small chart: the page unpacks later ones only on request

    title: str
    unit: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1  # how many of the first hold words, not figures
    total: bool = False  # whether the last row sums up the others
    sparks: Sequence[Chart] = ()  # a small chart for each of the first rows
    spark_head: str = ""
    searchable: bool = False
    shown: int = 40  # rows of a searchable table, until the reader asks for all
    of_parts: bool = False  # in a series' view: its one row is repeated for each part of that series

    @classmethod
    def of(cls, title: str, unit: str, columns: Mapping[str, Sequence[str]], **options: Any) -> Self:
        """From columns by heading. One with nothing in it is dropped."""
        kept = {head: cells for head, cells in columns.items() if any(cell != BLANK for cell in cells)}
        return cls(title, unit, list(kept), list(zip(*kept.values(), strict=True)), **options)


@dataclass(frozen=True)
class Gallery:
    """Small charts that share a title and a legend."""

    title: str
    note: str
    charts: Sequence[Chart]


Block = str | Heading | list[Point] | Table | Chart | Stencil | Gallery


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
