"""What a report is made from, and which series it leads with."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from footfall.forecasting.groups import group_sums, members
from footfall.history import as_of, names_in
from footfall.history.panel import spread
from footfall.reading.totals import stated_totals
from footfall.report.wording import Words

if TYPE_CHECKING:
    from footfall.events import Assessment, Impact
    from footfall.forecasting import Outlook
    from footfall.intake.verdict import Verdict
    from footfall.settings import Settings
    from footfall.track import TrackRecord

BARE = {"total", "grand total", "all", "合计", "总计", "総数"}  # "visits for TOTAL" says no more than "visits"
LISTED = 40_000  # rows in all of a page's tables of series, which keeps it under 10 MB


@dataclass(frozen=True)
class Subject:
    """The series that a part of the report speaks of."""

    name: str
    whole: bool  # a total or the only series; otherwise merely the largest of many
    of: str  # how a sentence names it: nothing, where there is no other
    heading: str  # the same for a title


@dataclass(frozen=True)
class Contents:
    """Everything but the settings and the history may be absent, and its part of the report is then left out."""

    settings: Settings
    history: pd.DataFrame
    outlook: Outlook | None = None
    assessment: Assessment | None = None
    previous: pd.DataFrame | None = None  # the forecast table of the latest earlier as-of month
    track: TrackRecord | None = None
    verdicts: Sequence[tuple[str, Verdict]] = ()  # a file name and its verdict, for each delivery of this run
    revisions: pd.DataFrame | None = None  # series, month, old, new
    losses: Sequence[float] = ()  # the training loss, step by step
    reconstructed: bool = False  # made by a backfill, and not at the time

    @cached_property
    def words(self) -> Words:
        return Words(self.settings)

    @cached_property
    def as_of(self) -> pd.Timestamp:
        return self.outlook.as_of if self.outlook else as_of(self.history, self.settings.closures)

    @property
    def impacts(self) -> Sequence[Impact]:
        return self.assessment.impacts if self.assessment else ()

    @property
    def listed(self) -> int:
        """The most rows that one table of series may have."""
        return LISTED // (1 + len(self.impacts))

    @cached_property
    def levels(self) -> list[float]:
        """Sentences quote the 95 % interval, whichever others are published."""
        return sorted({*self.settings.levels, 95})

    @cached_property
    def forecast(self) -> pd.DataFrame:
        assert self.outlook
        return self.outlook.table(self.levels)

    @cached_property
    def periods(self) -> pd.DataFrame:
        """Each series' next 12 months and current year."""
        assert self.outlook
        return self.outlook.totals(self.levels, self.settings.year_starts)

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        return self.outlook.groups if self.outlook else self.members

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """The groups with those members too that have ended, and are no longer forecast."""
        return members(self.settings.groups, self._series)

    @cached_property
    def recent(self) -> pd.DataFrame:
        """The last three years: a row a series, a column a month."""
        months = pd.date_range(end=self.as_of, periods=36, freq="MS")
        tables = [pd.DataFrame(spread(rows, names_in(rows), months), names_in(rows), months) for rows in self._figures]
        return pd.concat(tables).sort_index().dropna(how="all")

    @cached_property
    def stated(self) -> list[str]:
        """The totals that came with the figures, the grandest first."""
        return stated_totals(self.history) if len(self._series) > 1 else []

    @cached_property
    def totals(self) -> list[str]:
        """The grandest stated total, then the other totals and the declared groups, the largest first."""
        return list(dict.fromkeys([*self.stated[:1], *self._by_size([*self.stated, *self.groups])]))

    def apart(self, names: pd.Index) -> str:
        """Owns up to a stated total among a table's rows."""
        return self.words("page.apart") * bool(names.isin(self.stated).any())

    def ranked(self, names: Iterable[str]) -> list[str]:
        """Totals first, then the largest."""
        names = self._by_size(names)
        present = set(names)
        return list(dict.fromkeys([*(name for name in self.totals if name in present), *names]))

    def subject(self, names: Iterable[str]) -> Subject:
        first, *others = self.ranked(names)
        if len(self._series) == 1 and not self.groups:
            return Subject(first, True, "", "")
        of = "" if first.casefold() in BARE else self.words("language.of", name=first)
        heading = self.words("language.heading", name=first)
        return Subject(first, not others or first in self.totals, of, heading)

    @cached_property
    def lead(self) -> Subject:
        """The subject of the forecast."""
        return self.subject(self.outlook.names if self.outlook else self._series)

    def actual(self, name: str) -> pd.Series:
        series, sums = self._figures
        return rows_of(sums if name in self.settings.groups else series, name).set_index("month").value

    def of_events(self, table: str, holders: Sequence[object] | None = None) -> pd.DataFrame:
        """One of the impacts' tables, for all events together. `holders` have it in the impacts' place."""
        pairs = zip(holders or self.impacts, self.impacts, strict=True)
        tables = [getattr(holder, table).assign(event=impact.event.name) for holder, impact in pairs]
        joined = pd.concat(tables, ignore_index=True).infer_objects()  # an empty table has no types
        return joined[["event", *joined.columns.drop("event")]]

    @cached_property
    def _series(self) -> list[str]:
        return list(names_in(self.history).tolist())

    @cached_property
    def _figures(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The series', and the groups'."""
        history = self.outlook.history if self.outlook else self.history
        return history, group_sums(
            history, members(self.settings.groups, names_in(history).tolist()), self.settings.closures
        )

    @cached_property
    def _sizes(self) -> dict[str, float]:
        return dict(self.recent.mean(axis=1).to_dict())

    def _by_size(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=lambda name: -self._sizes.get(name, -1))


def rows_of(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table[table.series == name]
