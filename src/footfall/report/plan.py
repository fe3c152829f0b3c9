"""The tables of a report's targets, scenarios, overrides and revenue, each worked out once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from footfall.history.panel import RECENT

if TYPE_CHECKING:
    from footfall.forecasting import Outlook

COMPARED = 200  # the largest totals and series, for which scenarios are worked out, beside those that a plan names
TARGET = ["series", "first", "last", "target"]


@dataclass(frozen=True)
class Plan:
    """A table is empty where the settings ask for nothing of its kind."""

    outlook: Outlook
    ranked: Sequence[str]  # the outlook's names, in the order of a table
    levels: Sequence[float]
    earlier: pd.DataFrame | None = None  # the `targets` of earlier runs, each with its as_of

    @cached_property
    def targets(self) -> pd.DataFrame:
        """`Outlook.targets` with each one's `previous_chance`: those still open first, and then in order of size."""
        if not self.outlook.settings.targets or (table := self.outlook.targets(self.levels)).empty:
            return pd.DataFrame()
        previous = self._before(table).drop_duplicates(TARGET, keep="last")
        table.insert(len(TARGET) + 1, "previous_chance", table[TARGET].merge(previous, "left").chance.astype(float))
        order = table["first"], pd.Index(self.ranked).get_indexer(table.series), table["last"] <= self.outlook.as_of
        return table.iloc[np.lexsort(order)].reset_index(drop=True)

    @cached_property
    def chances(self) -> pd.DataFrame:
        """Each target's chance and its year's forecast, run by run up to this one."""
        if self.targets.empty:
            return pd.DataFrame()
        now = self.targets.assign(as_of=self.outlook.as_of)
        columns = [*TARGET, "as_of", "chance", "forecast"]
        runs = pd.concat([table[columns] for table in (self._before(now), now) if len(table)])
        return self.targets[TARGET].merge(runs)

    @cached_property
    def running_total(self) -> pd.DataFrame:
        """Of the first target, by month."""
        from footfall.forecasting.targets import running_total

        row = self.targets.iloc[0]
        return running_total(self.outlook, self.outlook.settings.targets, row.series, row["first"], self.levels)

    @cached_property
    def scenarios(self) -> pd.DataFrame:
        return self._compared.scenarios(self.levels) if self.outlook.in_scenarios else pd.DataFrame()

    @cached_property
    def scenario_months(self) -> pd.DataFrame:
        return self._compared.scenarios(self.levels, monthly=True) if self.outlook.in_scenarios else pd.DataFrame()

    @cached_property
    def overrides(self) -> pd.DataFrame:
        """override (its reason), series, first, last, untouched, forecast and difference, over the months to come.

        It has one row where it is made to all of a total, and otherwise a row for each series.
        """
        outlook, tables = self.outlook, []
        if not outlook.overrides:
            return pd.DataFrame()
        hierarchy, figures = outlook.hierarchy, (outlook.overrides.untouched, outlook.distribution)
        for place, reason in enumerate(outlook.overrides.reasons):
            cells = outlook.overrides.which == place
            rows = np.flatnonzero(cells.any(1))
            ends = cells[rows].argmax(1), -1 - cells[rows, ::-1].argmax(1)
            untouched, forecast = ((one.centre * cells)[rows].sum(1) for one in figures)
            table = pd.DataFrame(
                {"series": pd.Index(hierarchy.leaves)[rows], "untouched": untouched, "forecast": forecast}
            )
            table = table.assign(first=outlook.window[ends[0]], last=outlook.window[ends[1]], override=reason)
            held = hierarchy.summing @ cells.any(1)
            whole = np.flatnonzero((held == len(rows)) & (held == hierarchy.summing.sum(axis=1)))
            if len(rows) > 1 and len(whole):
                table = table.assign(series=list(hierarchy.members)[whole[0]])
            sums = {"first": "min", "last": "max", "untouched": "sum", "forecast": "sum"}
            tables.append(table.groupby(["override", "series"], sort=False, as_index=False).agg(sums))
        table = pd.concat(tables, ignore_index=True)
        return table.assign(difference=table.forecast - table.untouched)

    @cached_property
    def money(self) -> Outlook | None:
        """The outlook in money, if any series has a spend."""
        money = self.outlook.in_money() if self.outlook.settings.spend else None
        return money if money and money.names else None

    @cached_property
    def revenue(self) -> pd.DataFrame:
        return self.money.totals(self.levels) if self.money else pd.DataFrame()

    @cached_property
    def revenue_months(self) -> pd.DataFrame:
        return self.money.table(self.levels) if self.money else pd.DataFrame()

    @cached_property
    def _compared(self) -> Outlook:
        outlook, settings = self.outlook, self.outlook.settings
        named = {name for scenario in settings.scenarios for change in scenario.changes for name in change.series}
        # A change to a few small series must not be lost among the largest.
        centre, leaves = outlook.distribution.centre[:, RECENT:], pd.Index(outlook.hierarchy.leaves)
        for one in outlook.in_scenarios.values():
            moved = pd.Series(np.abs(one.distribution.centre[:, RECENT:] - centre).sum(1), leaves)
            named.update(moved[moved > 0].nlargest(COMPARED // 10).index)
        return outlook.named([name for place, name in enumerate(self.ranked) if place < COMPARED or name in named])

    def _before(self, targets: pd.DataFrame) -> pd.DataFrame:
        """What earlier runs said of the same targets, oldest first. A target that was changed starts afresh."""
        if self.earlier is None or self.earlier.empty:
            return targets[[*TARGET, "chance"]].iloc[:0]
        return self.earlier[[*TARGET, "as_of", "chance", "forecast"]].merge(targets[TARGET]).sort_values("as_of")
