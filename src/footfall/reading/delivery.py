"""The result of reading a file, its log, and the pieces of the reader's messages."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from footfall.errors import DataError
from footfall.history.months import YEAR
from footfall.history.totals import JOIN
from footfall.languages import Listing, Message, Place, cause_of, translated

Table: TypeAlias = Any  # shapes.Table, which is made of parts that import this module

FOLDED = 3  # things left out for one reason that are still named, where there are many


@dataclass(frozen=True)
class LeftOut:
    """Something in the file that was not taken as a monthly figure."""

    what: str  # "column 'Change on 2019'"
    why: str  # "it holds rates or shares"


@dataclass(frozen=True)
class Unit:
    """What a figure of 1 stands for, by the file's own words or the setting `file_unit`."""

    size: float | None = None  # the smallest, if it has several
    words: str = ""  # where it says so, quoted
    factors: np.ndarray | None = field(default=None, repr=False)  # that bring each figure to `size`, if they differ
    doubt: str = ""  # why a person must say what the unit is
    stated: tuple[str, ...] = ()  # the sizes that the file states, even where the setting overrules them
    given: bool = False  # by the setting


@dataclass(frozen=True)
class Shape:
    """What a job remembers of a file's reading."""

    headings: Sequence[str] = ()  # by which a file of the same shape is known
    delimiter: str | None = None
    settled: dict[str, Any] = field(default_factory=dict)  # reading settings, as the file itself showed them
    left_out: Sequence[str] = ()  # labels of numbers that are no series
    on_firsts: bool = False  # every date is the first of its month
    measure: str = ""  # the heading of a lone column of figures, where it is in no series' name
    title: str = ""  # with the labels that all figures share

    def fits(self, other: "Shape") -> bool:
        """Whether the two have most of their headings in common."""
        own, theirs = set(self.headings), set(other.headings)
        return own == theirs or 2 * len(own & theirs) > max(len(own), len(theirs))


@dataclass(frozen=True)
class Delivery:
    """The figures of one file. Negative, infinite and conflicting ones are kept, for the gate to refuse."""

    name: str
    # series (categorical), month, value, place and place_row (see `places`), and shared: the labels that all figures
    # have, which a fuller file would have put in the names.
    table: pd.DataFrame
    notes: tuple[str, ...]  # how it was read, a sentence each
    left_out: tuple[LeftOut, ...]
    totals: tuple[str, ...]  # series that look like totals, the grandest first
    unit: Unit  # as the file states it; the table's values are as written
    shape: Shape
    tables: tuple[Table, ...] = field(repr=False)  # where they lie. They hold whole sheets, so a run drops them


@dataclass(frozen=True)
class Block:
    """The figures of one table or one sheet, before they join the rest of the file."""

    figures: pd.DataFrame  # series (categorical), month (YEAR * year + month - 1), value, place, place_row
    titles: tuple[str, ...]  # what might tell it from the other parts, the nearest text first


@dataclass
class ReadLog:
    """What the reader did and what it left out, gathered as it goes."""

    language: str = "en"
    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)  # labels that every figure has
    tables: list[Table] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)  # settings that were not given, as the file showed them
    unless_persons: list[str] = field(default_factory=list)  # refusals that hold unless a figure of 1 is one person
    suspects: list[str] = field(default_factory=list)  # labels such as Index, asked about unless shown to be derived

    def text(self, key: str, /, **fields: object) -> str:
        """An entry of the catalogue's [reading]. The other methods take their keys from there too."""
        return self._said(Message(f"reading.{key}", **fields))

    def note(self, key: str, /, **fields: object) -> None:
        self.notes.append(self.text(key, **fields))

    def leave_out(self, what: str, key: str, /, **fields: object) -> None:
        self.left_out.append(LeftOut(self._said(what), self.text(key, **fields)))

    def add(self, other: "ReadLog") -> None:
        self.notes += other.notes
        self.left_out += other.left_out
        self.shared += other.shared
        self.tables += other.tables
        self.unless_persons += other.unless_persons
        self.suspects += other.suspects
        self.settled |= other.settled

    def folded(self) -> tuple[LeftOut, ...]:
        """What was left out. Where sheet after sheet has the same reason, the first few stand for the rest."""
        alike = defaultdict(list)
        for one in dict.fromkeys(self.left_out):
            alike[one.why].append(one)
        for why, own in alike.items():
            if len(own) > 2 * FOLDED:
                own[FOLDED:] = [LeftOut(self.text("more_alike", count=len(own) - FOLDED), why)]
        return tuple(chain.from_iterable(alike.values()))

    def _said(self, text: str) -> str:
        """English stays a Message, which can still be translated."""
        return text if self.language == "en" else str(translated(text, self.language))


class NoTableError(DataError):
    """There are no monthly figures here. That is no fault in a cover sheet."""


class NoMonthsError(NoTableError):
    """There is no line of months here."""


class NotMonthlyError(NoTableError):
    """The figures are for weeks, quarters or years."""


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Put the file's name before any refusal."""
    try:
        yield
    except DataError as error:
        raise type(error)(Message("error.about_file", name=name, cause=cause_of(error))) from None


def places(rows: pd.DataFrame) -> list[str]:
    """Where some figures are: "row 14", or "sheet 2019, cell C7". For millions, that text would outweigh them."""
    ends = rows.get("place_row", [""] * len(rows))
    return [Place(f"{start}{end}") for start, end in zip(rows.place, ends, strict=True)]


def under_site(site: str, names: Collection[str]) -> dict[str, str]:
    """New names for the series of one site: its own for a lone one, and "Castle / Adults" for several."""
    return {name: site if len(names) == 1 else f"{site}{JOIN}{name}" for name in names}


def written_out(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its categorical `series` as text. `astype` would need three times the room."""
    series = table.series.cat
    return table.assign(series=pd.array(pa.array(series.categories).take(series.codes.to_numpy()), "str"))


def listed(items: Iterable[object], count: int | None = None, shown: int = 5) -> str:
    """The first few of some things, for a message."""
    first = list(islice(items, None if count is None else shown))
    count, some = count or len(first), Listing(item if isinstance(item, str) else str(item) for item in first[:shown])
    return Message("list.more", items=some, count=count - shown) if count > shown else some


def quoted(text: str) -> str:
    return Message("list.quoted", text=str(text) if len(text) <= 60 else text[:59] + "…")


def first_days(months: np.ndarray, unit: str = "us") -> np.ndarray:
    """The dates of months that are counted from January of the year 0."""
    first = months.min() if months.size else 0
    calendar = np.arange(first, months.max(initial=0) + 1) - YEAR * 1970  # converting each is slow
    return np.asarray(calendar.astype("datetime64[M]").astype(f"datetime64[{unit}]")[months - first])


def month_text(month: int) -> str:
    return f"{month // YEAR}-{month % YEAR + 1:02}"
