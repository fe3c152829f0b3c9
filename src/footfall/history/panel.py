"""A history as one grid of leaves by months, with its hierarchy and each cell's status."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.history.hierarchy import Hierarchy
from footfall.history.imputation import imputed
from footfall.history.months import (
    YEAR,
    Flags,
    Floats,
    after_last,
    month_range,
    months_between,
    run_totals,
    shifted,
)
from footfall.history.remainders import before_last_breakout, with_remainders
from footfall.history.status import Status, absences, statuses
from footfall.history.table import DORMANT, latest_attended, names_in, spread, tidy
from footfall.settings.forecasting import Declared

RECENT = YEAR  # past months for which a forecast estimates a missing figure, so that this year's total is whole
INCLUDED = 0.1  # of what unreported parts should come to: a total with less room for them has left them out
ODDS = 0.05  # of a stated total: further from its parts than this, it is in doubt

SettingsKind = TypeVar("SettingsKind", bound=Declared, covariant=True)
Given = TypeVar("Given", bound=Declared)


def as_of(history: pd.DataFrame, settings: Declared | None = None) -> pd.Timestamp:
    """The latest month that half of the series have reported. Those closed or out of season are not waited for."""
    settings = settings or Declared()
    month, last = latest_attended(history, settings.closures), history.month.max()
    if month == last and history.value[history.month == last].any():
        return month
    names, months = names_in(history).tolist(), _months(history.month.min(), min(last, shifted(month, YEAR)))
    figures = spread(history, names, months)
    status, blank = absences(figures, names, months, settings), np.isnan(figures)
    late = (status == Status.NOT_REPORTED) & ~(after_last(~blank) & (run_totals(blank) > DORMANT))
    reported = (~blank & (status != Status.NOT_REPORTED)).sum(0)
    return months[(reported > 0) & (reported >= late.sum(0))].union(months[:1])[-1]


@dataclass(frozen=True)
class Panel(Generic[SettingsKind]):
    """All that is known as of a month. Forecasts, impacts and reports are all made from one."""

    settings: SettingsKind = field(repr=False)
    hierarchy: Hierarchy = field(repr=False)
    months: pd.DatetimeIndex
    figures: Floats = field(repr=False)  # leaves by months, as delivered; NaN for a blank
    status: NDArray[np.int8] = field(repr=False)  # the Status of each
    stated: pd.DataFrame = field(repr=False)  # the figures of the totals that the file states

    @classmethod
    def of(cls, history: pd.DataFrame, settings: Given) -> "Panel[Given]":
        """From a table of series, month and value, up to its as-of month."""
        history = tidy(history)
        names, months = names_in(history), _months(history.month.min(), as_of(history, settings))
        table = pd.DataFrame(spread(history, names, months), names, months, copy=False).dropna(how="all")
        hierarchy = Hierarchy.of(table.index.tolist(), table.to_numpy(), settings)
        leaves = table[~table.index.isin(hierarchy.stated)] if hierarchy.stated else table
        stated = table[table.index.isin(list(hierarchy.members))]
        return _panel(settings, *with_remainders(hierarchy, leaves, stated, settings), stated)

    def until(self, origin: pd.Timestamp) -> "Panel[SettingsKind]":
        """What was known once that month was in. Statuses are decided afresh, so no later month has a say in them."""
        months = _months(self.months[0], origin)
        leaves = pd.DataFrame(self.figures, self.leaves, self.months, copy=False).reindex(columns=months)
        leaves = leaves.dropna(how="all")
        return _panel(
            self.settings, self.hierarchy.among(leaves.index.tolist()), leaves, self.stated.reindex(columns=months)
        )

    def only(self, kept: Flags) -> Self:
        """With some of the leaves, and the totals that are made up of those alone."""
        if kept.all():
            return self
        hierarchy = self.hierarchy
        whole = {total for total, lost in zip(hierarchy.members, hierarchy.summing @ ~kept, strict=True) if not lost}
        hierarchy = hierarchy.among(self.leaves[kept].tolist())
        hierarchy = replace(hierarchy, members={name: own for name, own in hierarchy.members.items() if name in whole})
        return replace(self, hierarchy=hierarchy, figures=self.figures[kept], status=self.status[kept])

    @cached_property
    def leaves(self) -> pd.Index:
        return pd.Index(self.hierarchy.leaves, name="series")

    @property
    def counted(self) -> Floats:
        """The figures that the model learns from, and NaN for the rest."""
        return np.where(self.status == Status.COUNTED, self.figures, np.nan)

    @cached_property
    def awaited(self) -> Flags:
        """The cells that are not reported, in a series that has neither ended nor paused for over a year."""
        missing = self.status == Status.NOT_REPORTED
        rows = np.flatnonzero(missing.any(1))
        blank = missing[rows] | np.isnan(self.figures[rows])
        missing[rows] &= run_totals(blank, self.status[rows] != Status.CLOSED) <= DORMANT
        return np.asarray(missing)

    @cached_property
    def known(self) -> Floats:
        """What each leaf counts for, where that is certain. Awaited parts share what a stated total leaves for them."""
        known = np.where(self.awaited, np.nan, np.nan_to_num(self.figures))
        hierarchy, guess = self.hierarchy, None
        lacking = hierarchy.summing @ self.awaited.any(1) > 0
        totals = [total for total, lacks in zip(hierarchy.members, lacking, strict=True) if lacks]
        for total in sorted(
            hierarchy.stated.intersection(totals), key=lambda name: (len(hierarchy.members[name]), name)
        ):
            guess = imputed(self.counted, self.awaited) if guess is None else guess
            rows = self.leaves.get_indexer(hierarchy.members[total])
            shares = np.where(np.isnan(known[rows]), guess[rows], 0)
            room = (self.stated.loc[total].to_numpy() - np.nansum(known[rows], 0)) / shares.sum(0).clip(1e-300)
            fitted = shares * np.where((room >= INCLUDED) & shares.any(0), room, np.nan)
            known[rows] = np.where(np.isnan(known[rows]), fitted, known[rows])
        return known

    @cached_property
    def omitted(self) -> Flags:
        """The awaited figures that a stated total has been added up without."""
        given = self.stated.reindex(list(self.hierarchy.members)).to_numpy() > 0
        return np.asarray(np.isnan(self.known) & (self.hierarchy.summing.T @ given > 0))

    @cached_property
    def estimated(self) -> Floats:
        """What each leaf counts for in totals and events: `known`, with an estimate for each figure still awaited."""
        unknown = np.isnan(self.known)
        return np.where(unknown, imputed(self.counted, unknown), self.known) if unknown.any() else self.known

    @cached_property
    def discrepancies(self) -> pd.DataFrame:
        """Totals by months: how far a stated figure lies above the sum of its leaves, in months that have them all."""
        names = pd.Index(list(self.hierarchy.members), dtype=str)
        return (self.stated.reindex(names) - self.hierarchy.summing @ self.known).fillna(0)

    @cached_property
    def totals(self) -> pd.DataFrame:
        """Totals by months: as stated, or else summed. A sum that would be mostly estimates is left blank."""
        summing = self.hierarchy.summing
        sums, reported = summing @ self.estimated, ~np.isnan(self.figures) & ~self.awaited
        sums[(summing @ reported == 0) | (2 * (summing @ np.nan_to_num(self.known)) < sums)] = np.nan
        stated = self.stated.reindex_like(self.discrepancies)
        return stated.where(stated > 0, sums)  # a zero may be a template's, and is one only if its parts are

    def actuals(self, names: Sequence[str], last: int | None = None) -> pd.DataFrame:
        """Those names by the `last` months, or by all: blank before opening and where awaited, zero out of season."""
        columns, rows = slice(-(last or 0), None), self.leaves.get_indexer(names)
        status, figures = (grid[rows, columns] for grid in (self.status, self.figures))
        figures[(status == Status.OUT_OF_SEASON) & np.isnan(figures)] = 0
        figures[(status == Status.NOT_YET_OPEN) | (status == Status.NOT_REPORTED)] = np.nan
        figures[rows < 0] = self.totals.reindex(pd.Index(names)[rows < 0]).to_numpy()[:, columns]
        return pd.DataFrame(figures, pd.Index(names, name="series"), self.months[columns].rename("month"))

    def doubts(self) -> pd.DataFrame:
        """series, month, value and expected (roughly), of each figure that is in doubt."""
        doubted = self.status == Status.IN_DOUBT
        rows, columns = np.nonzero(doubted)
        guess = imputed(self.counted, doubted)[doubted]
        cells = {"series": self.leaves[rows], "month": self.months[columns], "value": self.figures[doubted]}
        # A stated total is doubted where its parts disagree with it, and none of them is the cause.
        stated = self.totals.to_numpy()
        sums = stated - self.discrepancies.to_numpy() * (stated == self.stated.reindex_like(self.totals).to_numpy())
        odd = (np.abs(stated - sums) > ODDS * np.maximum(stated, sums)) & (self.hierarchy.summing @ doubted == 0)
        odd[:, :-RECENT] = False  # its parts may have been others then
        rows, columns = np.nonzero(odd)
        totals = {"series": self.totals.index[rows], "month": self.months[columns], "value": stated[odd]}
        tables = pd.DataFrame(cells | {"expected": guess}), pd.DataFrame(totals | {"expected": sums[odd]})
        return pd.concat(tables, ignore_index=True)


def _panel(settings: Given, hierarchy: Hierarchy, leaves: pd.DataFrame, stated: pd.DataFrame) -> Panel[Given]:
    figures = np.ascontiguousarray(leaves.to_numpy())
    status = statuses(figures, hierarchy.leaves, leaves.columns, hierarchy.resolved(settings))
    if hierarchy.remainders:
        own = np.flatnonzero(pd.Index(hierarchy.leaves).isin(list(hierarchy.remainders)))
        outdated = before_last_breakout(hierarchy, figures, own)
        status[own] = np.where(outdated & (status[own] == Status.COUNTED), np.int8(Status.IGNORED), status[own])
    return Panel(settings, hierarchy, leaves.columns, figures, status, stated)


def _months(first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
    """From the first to the last, or from over a year before the last."""
    count = max(months_between(first, last), RECENT) + 1
    return month_range(shifted(last, 1 - count), count)
