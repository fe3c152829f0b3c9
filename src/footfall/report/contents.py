"""What a report is made from, and which series it leads with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from footfall.history.hierarchy import EVERYTHING, Hierarchy
from footfall.history.months import YEAR, month_range, shifted
from footfall.history.panel import Panel
from footfall.history.table import among
from footfall.report.caching import memoized
from footfall.report.plan import Plan
from footfall.report.wording import Words

if TYPE_CHECKING:
    from footfall.events import Assessment, Impact
    from footfall.forecasting import Outlook
    from footfall.forecasting.adjustment import Adjustment
    from footfall.intake.verdict import Verdict
    from footfall.settings import Settings
    from footfall.settings.forecasting import Declared
    from footfall.track import TrackRecord

Names: TypeAlias = Sequence[str] | pd.Series | pd.Index

BARE = {"total", "grand total", "all", "合计", "总计", "総数"}  # "visits for TOTAL" says no more than "visits"
DETAILED = 500  # series in the workbook: the totals and the largest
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
    """What a report is made from. Where an optional field is absent, its part of the report is left out."""

    settings: Settings
    history: pd.DataFrame  # with an outlook, `RunInputs.ends` will do
    outlook: Outlook | None = None
    assessment: Assessment | None = None
    previous: pd.DataFrame | None = None  # the forecast table of the latest earlier as-of month
    track: TrackRecord | None = None
    verdicts: Sequence[tuple[str, Verdict]] = ()  # a file name and its verdict, for each delivery of this run
    revisions: pd.DataFrame | None = None  # series, month, old, new
    losses: Sequence[float] = ()  # the training loss, step by step
    reconstructed: bool = False  # made by a backfill, and not at the time
    bridge: pd.DataFrame | None = None  # from the previous forecast to this one, by series: see run/bridge.py
    audience: str | None = None  # whom it is for, if it holds their series alone: see audience.py
    earlier_targets: pd.DataFrame | None = None  # the targets' table of each earlier run, with its as_of

    @cached_property
    def words(self) -> Words:
        return Words(self.settings)

    @cached_property
    def panel(self) -> Panel[Declared]:
        if self.outlook:
            return self.outlook.panel
        return self.impacts[0].tables.study.panel if self.impacts else Panel.of(self.history, self.settings)

    @property
    def hierarchy(self) -> Hierarchy:
        return self.panel.hierarchy

    @property
    def as_of(self) -> pd.Timestamp:
        return self.panel.months[-1]

    @cached_property
    def first_new_month(self) -> pd.Timestamp:
        """The first month that the previous forecast did not know. It is the as-of month, unless a run was missed."""
        return (
            self.as_of if self.previous is None or self.previous.empty else min(self.previous.month.min(), self.as_of)
        )

    @cached_property
    def full(self) -> Outlook:
        """The outlook, with the remainders and implied sums that are no rows of the data files."""
        assert self.outlook
        return self.outlook.in_full()

    @cached_property
    def impacts(self) -> Sequence[Impact]:
        """The impacts, with their remainders and implied sums."""
        return [impact.in_full() for impact in self.assessment.impacts] if self.assessment else ()

    @property
    def listed(self) -> int:
        """The most rows that one table of series may have."""
        return LISTED // (1 + len(self.impacts))

    @cached_property
    def levels(self) -> list[float]:
        """The published levels and 95, which the sentences quote."""
        return sorted({*self.settings.levels, 95})

    @cached_property
    def forecast(self) -> pd.DataFrame:
        return self.full.table(self.levels)

    @cached_property
    def lead_forecast(self) -> pd.DataFrame:
        return rows_of(self.forecast, self.lead.name)

    @cached_property
    def periods(self) -> pd.DataFrame:
        """Each series' next 12 months and current year."""
        return self.full.totals(self.levels, self.settings.year_starts)

    @cached_property
    def parts(self) -> pd.DataFrame:
        """What the forecasts of the lead and of the workbook's series are made up of."""
        shown = {self.lead.name, *self.order[:DETAILED]}
        return self.full.named([name for name in self.full.names if name in shown]).parts()

    @cached_property
    def recent(self) -> pd.DataFrame:
        """The last three years: a row a name, a column a month."""
        months = month_range(shifted(self.as_of, 1 - 3 * YEAR), 3 * YEAR)
        return self.panel.actuals(self.hierarchy.names, len(months)).reindex(columns=months)

    @cached_property
    def active(self) -> pd.Index:
        """The names that have a figure in those years."""
        return self.recent.index[self.recent.notna().any(axis=1)]

    @cached_property
    def order(self) -> list[str]:
        """Every name: the totals first, and each kind by its visitors over three years. One that has ended has none."""
        hierarchy, doubts = self.hierarchy, self.doubts[self.doubts.month.isin(self.recent.columns)]
        excess = (doubts.value - doubts.expected).groupby(doubts.series).sum().reindex(self.panel.leaves, fill_value=0)
        latest = self.panel.estimated[:, -3 * YEAR :].sum(1) - excess.to_numpy()  # a figure in doubt counts as usual
        sizes = np.where(self.recent.iloc[:, -YEAR:].notna().any(axis=1), hierarchy.with_sums(latest), 0)
        names = self.recent.index
        return list(names[np.lexsort([-sizes, ~among(names, [*hierarchy.members, *hierarchy.apart])])].tolist())

    @cached_property
    def totals(self) -> list[str]:
        """Every total, the largest first."""
        return self.order[: len(self.hierarchy.members) + len(self.hierarchy.apart)]

    @property
    def adjustment(self) -> Adjustment:
        assert self.outlook
        return self.outlook.adjustment

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.full, self.ranked(self.full.names), self.levels, self.earlier_targets)

    @cached_property
    def doubts(self) -> pd.DataFrame:
        return self.panel.doubts()

    def label(self, name: str) -> str:
        """What the reader's language calls a name that is not the file's own."""
        if name in self.hierarchy.remainders:
            return self.words("language.remainder", name=self.hierarchy.remainders[name])
        return self.words("language.everything") if name == EVERYTHING and name in self.hierarchy.implied else name

    def ranked(self, names: Names) -> list[str]:
        """Names of the hierarchy in the order of a table: totals first, then the largest."""
        return list(self._order[among(self._order, names)].tolist())

    def subject(self, names: Names) -> Subject:
        first, *others = self.ranked(names)
        if len(self.hierarchy.names) == 1:
            return Subject(first, True, "", "")
        of = "" if first.casefold() in BARE else self.words("language.of", name=self.label(first))
        if first == EVERYTHING:
            of = self.words("language.of_everything")
        return Subject(
            first, not others or first in self.totals, of, self.words("language.heading", name=self.label(first))
        )

    @cached_property
    def lead(self) -> Subject:
        """The subject of the forecast."""
        return self.subject(self.full.names if self.outlook else self.hierarchy.names)

    @memoized
    def actual(self, name: str) -> pd.Series:
        return self.panel.actuals([name]).iloc[0].dropna()

    @cached_property
    def _order(self) -> pd.Index:
        return pd.Index(self.order)


def rows_of(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table[table.series == name]
