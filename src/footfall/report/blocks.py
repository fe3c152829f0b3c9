"""What a report is put together from. Every string is plain text: the page and the markdown each escape it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from footfall.report.charts import Chart
from footfall.report.wording import BLANK


@dataclass(frozen=True)
class Point:
    """A figure to quote, with the sentence that makes it true."""

    label: str
    figure: str
    sentence: str
    tone: str = ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    title: str
    unit: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    words: int = 1  # how many of the first columns hold words, not figures
    total: bool = False  # whether the last row sums up the others
    sparks: Sequence[Chart] = ()  # a small chart for each of the first rows
    searchable: bool = False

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


Block = str | Heading | list[Point] | Table | Chart | Gallery


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
