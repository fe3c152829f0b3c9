"""One event laid against the history: which series and months count, and how groups add up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from footfall.distribution.prediction import Model
from footfall.events.counterfactual import Counterfactual, Past, followed
from footfall.events.figures import Flags, Floats, Places, alike, between, block, run_of, same_months, shifted
from footfall.forecasting.groups import members, summing
from footfall.history import DORMANT, within
from footfall.settings.events import Events
from footfall.settings.forecasting import Event

SHORTEST, LONGEST = 12, 60  # months that an event with no end lasts
TRIED = 2000  # series whose estimate is also made in other ways, and in other years
LEAST_HISTORY = 12  # months before an event: with fewer, its seasons would be taken for its effect


@dataclass(frozen=True)
class Case:
    event: Event
    detected: bool
    settings: Events
    history: pd.DataFrame
    figures: pd.DataFrame
    """Series by month, up to the as-of month, with planned closures blank."""
    windows: pd.DataFrame
    """For each series that the event hit: `first`, the month it was hit, and `least`, the earliest its window can
    close, both counted from the event's start."""
    controls: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The control series' rows of `figures`."""
    charged: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The effects of later events, by series and month."""

    @cached_property
    def start(self) -> pd.Timestamp:
        return pd.Timestamp(self.event.start)

    @cached_property
    def elapsed(self) -> int:
        """Months from the start that are known, as far as any window can reach."""
        return min(between(self.start, self.figures.columns[-1]) + 1, LONGEST)

    @cached_property
    def hit(self) -> list[str]:
        return list(self.windows.index)

    @cached_property
    def measurable(self) -> bool:
        months = between(self.start, pd.Timestamp(self.event.end)) + 1 if self.event.end else LONGEST
        return bool(self.measurable_over(run_of(self.start, min(months, LONGEST)), LEAST_HISTORY).any())

    def measurable_over(self, months: pd.DatetimeIndex, least: int) -> pd.Series:
        """For each series that was hit: has it a figure in those months, and `least` before, one of them recent?"""
        figures = self.figures.loc[self.hit]
        before = figures.loc[:, : shifted(months[0], -1)]
        before = before.mask(within(self.settings.ignore, self.hit, before.columns))
        recent, during = before.loc[:, shifted(months[0], -DORMANT) :], figures.loc[:, months[0] : months[-1]]
        return (before.count(axis=1) >= least) & (recent.count(axis=1) > 0) & (during.count(axis=1) > 0)

    def before(self, start: pd.Timestamp) -> Past:
        return Past.before(start, self.history, self.hit, self.settings)

    def counterfactual(self, past: Past, model: Model, months: pd.DatetimeIndex) -> Counterfactual:
        return Counterfactual.of(past, model, months, followed(past, self.hit, self.controls, months))

    def among(self, names: Sequence[str], counterfactual: Counterfactual) -> Self:
        """The same case for those of the names that have a counterfactual."""
        foreseen = ~np.isnan(counterfactual.expected(names)).any(axis=1)
        return replace(self, windows=self.windows.loc[names][foreseen])

    def largest(self) -> Self:
        """The same case for no more than TRIED series, and for the groups that are made up of those."""
        if len(self.hit) <= TRIED:
            return self
        windows = self.windows.iloc[np.sort(np.argsort(-self.usual[: len(self.hit), 0], kind="stable")[:TRIED])]
        dropped = set(self.hit) - set(windows.index)
        groups = {name: tuple(parts) for name, parts in self.groups.items() if dropped.isdisjoint(parts)}
        return replace(
            self,
            settings=self.settings.model_copy(update={"groups": groups}),
            history=self.history[~self.history.series.isin(dropped)],
            figures=self.figures[~self.figures.index.isin(dropped)],
            windows=windows,
        )

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """The declared groups that hold a series that was hit."""
        hit = set(self.hit)
        declared = members(self.settings.groups, list(self.figures.index))
        return {name: parts for name, parts in declared.items() if hit.intersection(parts)}

    @cached_property
    def names(self) -> list[str]:
        return [*self.hit, *self.groups]

    @cached_property
    def _rows(self) -> Places:
        return np.asarray(self.figures.index.get_indexer(self.hit))

    @cached_property
    def _all_members(self) -> csr_array:
        return summing(self.groups, self.figures.index)

    @cached_property
    def membership(self) -> csr_array:
        """Groups by series that were hit."""
        return self._all_members[:, self._rows]

    def with_sums(self, values: Floats) -> Floats:
        """Rows of the series that were hit, then of the groups' sums of them."""
        return np.vstack([values, self.membership @ np.nan_to_num(values)])

    def with_any(self, flags: Flags) -> Flags:
        return self.with_sums(flags.astype(float)) > 0

    def with_totals(self, figures: Floats, instead: Floats | None = None) -> Floats:
        """From a row for every series, those that were hit and then whole groups, untouched members included.

        `instead` has other values for the series that were hit. Where it has none, a group keeps the member's figure.
        """
        values, known = self.own(figures) if instead is None else instead, np.nan_to_num(figures)
        totals = self._all_members @ known + self.membership @ np.nan_to_num(values - self.own(known))
        return np.where(self.with_any(~np.isnan(values)), np.vstack([values, totals]), np.nan)

    def everyone(self, months: pd.DatetimeIndex) -> Floats:
        return block(self.figures, self.figures.index, months)

    def later(self, months: pd.DatetimeIndex, names: Sequence[str] | None = None) -> Floats:
        return np.nan_to_num(block(self.charged, self.hit if names is None else names, months), copy=False)

    def pre_event(self, count: int) -> Floats:
        """For every series, the year before the event, repeated over `count` months from its start."""
        return same_months(self.everyone(run_of(shifted(self.start, -12), 12)), count)

    def own(self, figures: Floats) -> Floats:
        """From a row for every series, those of the series that were hit."""
        return figures[self._rows]

    @cached_property
    def usual(self) -> Floats:
        """An average month before the event, as a column."""
        mean = self.figures.loc[:, : shifted(self.start, -1)].mean(axis=1).fillna(0).to_numpy()[:, None]
        return self.with_totals(mean)

    def sides(self, expected: Floats, months: pd.DatetimeIndex, first: Places, last: Places) -> "Sides":
        """Actual and expected for series and groups, from the column `first` to the column `last` of each series."""
        figures, column = self.everyone(months), np.arange(len(months))
        window = (column >= first[:, None]) & (column <= last[:, None])
        expected = np.where(window, np.maximum(expected + self.later(months), 0), np.nan)
        actual, expected = (self.with_totals(figures, side) for side in alike(self.own(figures), expected))
        return Sides(months, self.with_any(window), ~np.isnan(actual), np.nan_to_num(actual), np.nan_to_num(expected))


@dataclass(frozen=True)
class Sides:
    """Series, then groups, by month. Both sides are zero in a month that is not counted."""

    months: pd.DatetimeIndex
    window: Flags
    counted: Flags
    actual: Floats
    expected: Floats
