"""One event laid against the history: which series and months count, and how totals add up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from footfall.events.baseline import normal_past
from footfall.events.counterfactual import Counterfactual, control_index
from footfall.events.grids import block, repeated_year
from footfall.history import DORMANT
from footfall.history.months import YEAR, Flags, Floats, Indices, month_range, months_between, shifted
from footfall.history.panel import Panel
from footfall.history.status import Status
from footfall.history.table import among
from footfall.methods import Method
from footfall.settings.events import Events
from footfall.settings.forecasting import Event, Forecasting

SHORTEST, LONGEST = 12, 60  # months that an event with no end lasts
MAX_CHECKED = 2000  # series whose estimate is also made in other ways, and in other years
CELLS = 500_000  # that are added up at a time
LEAST_HISTORY = 12  # months before an event: with fewer, its seasons would be taken for its effect


def countable(panel: Panel[Events]) -> pd.DataFrame:
    """Leaves by months, as events count them: with estimates for late figures, and blank where closed or absent."""
    absent = ((panel.status == Status.NOT_REPORTED) & ~panel.awaited) | panel.omitted
    blank = absent | (panel.status == Status.CLOSED) | (panel.status == Status.NOT_YET_OPEN)
    return pd.DataFrame(np.where(blank, np.nan, panel.estimated), panel.leaves, panel.months, copy=False)


@dataclass(frozen=True)
class EventStudy:
    event: Event
    detected: bool
    panel: Panel[Events]
    figures: pd.DataFrame
    """The panel's `countable` figures."""
    windows: pd.DataFrame
    """For each leaf that the event hit: `first`, the month it was hit, and `least`, the earliest its window can
    close, both counted from the event's start."""
    controls: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The control series' figures, without their own closures."""
    charged: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The effects of later events, by series and month."""

    @property
    def settings(self) -> Events:
        return self.panel.settings

    @cached_property
    def start(self) -> pd.Timestamp:
        return pd.Timestamp(self.event.start)

    @cached_property
    def elapsed(self) -> int:
        """Months from the start that are known, as far as any window can reach."""
        return min(months_between(self.start, self.figures.columns[-1]) + 1, LONGEST)

    @cached_property
    def hit(self) -> list[str]:
        return list(self.windows.index)

    @cached_property
    def measurable(self) -> bool:
        months = months_between(self.start, pd.Timestamp(self.event.end)) + 1 if self.event.end else LONGEST
        return bool(self.measurable_over(month_range(self.start, min(months, LONGEST)), LEAST_HISTORY).any())

    def measurable_over(self, months: pd.DatetimeIndex, least: int) -> pd.Series:
        """For each series that was hit: has it a figure in those months, and `least` before, one of them recent?"""
        panel, rows = self.panel, self._rows
        origin, end = panel.months.searchsorted([months[0], shifted(months[-1], 1)])
        # A figure in doubt counts: whether it is depends on the month after, which a counterfactual never sees.
        before = np.isin(panel.status[rows, :origin], [Status.COUNTED, Status.IN_DOUBT, Status.OUT_OF_SEASON])
        during = ~np.isnan(self.figures.to_numpy()[rows, origin:end] + panel.known[rows, origin:end])
        return pd.Series((before.sum(1) >= least) & before[:, -DORMANT:].any(1) & during.any(1), self.hit)

    def before(self, start: pd.Timestamp) -> Panel[Forecasting]:
        return normal_past(self.panel, start, self.hit)

    def counterfactual(self, past: Panel[Forecasting], model: Method, months: pd.DatetimeIndex) -> Counterfactual:
        return Counterfactual.of(past, model, months, control_index(past, self.hit, self.controls, months))

    def among(self, names: Sequence[str], counterfactual: Counterfactual) -> Self:
        """The same study for those of the names that have a counterfactual."""
        foreseen = ~np.isnan(counterfactual.expected(names)).any(axis=1)
        return replace(self, windows=self.windows.loc[names][foreseen])

    def only(self, panel: Panel[Events]) -> Self:
        """The same study in a panel that has some of the series."""
        windows, controls, charged = (
            table[among(table.index, panel.leaves)] for table in (self.windows, self.controls, self.charged)
        )
        event = self.event.model_copy(update={"series": tuple(windows.index), "controls": tuple(controls.index)})
        return type(self)(event, self.detected, panel, countable(panel), windows, controls, charged)

    def largest(self) -> Self:
        """The same study for no more than MAX_CHECKED series, and for the totals that are made up of those."""
        if len(self.hit) <= MAX_CHECKED:
            return self
        windows = self.windows.iloc[np.sort(np.argsort(-self.usual[: len(self.hit), 0], kind="stable")[:MAX_CHECKED])]
        kept = ~among(self.figures.index, set(self.hit) - set(windows.index))
        return replace(self, panel=self.panel.only(kept), figures=self.figures[kept], windows=windows)

    @cached_property
    def totals(self) -> list[str]:
        """The totals that hold a series that was hit."""
        hierarchy = self.panel.hierarchy
        held = hierarchy.summing @ among(self.figures.index, self.hit)
        return [total for total, count in zip(hierarchy.members, held, strict=True) if count]

    @cached_property
    def names(self) -> list[str]:
        return [*self.hit, *self.totals]

    @cached_property
    def _rows(self) -> Indices:
        return np.asarray(self.figures.index.get_indexer(self.hit))

    @cached_property
    def _all_members(self) -> csr_array:
        return self.panel.hierarchy.matrix(self.totals)

    @cached_property
    def membership(self) -> csr_array:
        """The summing matrix of those totals over the series that were hit."""
        return self._all_members[:, self._rows]

    def with_sums(self, values: Floats) -> Floats:
        """Rows of the series that were hit, then of the totals' sums of them."""
        return np.vstack([values, self.membership @ np.nan_to_num(values)])

    def with_any(self, flags: Flags) -> Flags:
        return np.vstack([flags, self.membership.astype(bool) @ flags])

    def with_totals(self, figures: Floats, instead: Floats | None = None) -> Floats:
        """From a row for every series, those that were hit and then whole totals, untouched members included.

        `instead` has other values for the series that were hit. Where it has none, a total keeps the member's figure.
        """
        hit, out = len(self.hit), np.empty((len(self.names), figures.shape[1]))
        out[:hit] = self.of_hit(figures) if instead is None else instead
        if self.totals:
            step = CELLS // len(figures) + 1
            for months in (np.s_[:, first : first + step] for first in range(0, out.shape[1], step)):
                values, known = out[:hit][months], np.nan_to_num(figures[months])
                totals = self._all_members @ known + self.membership @ np.nan_to_num(values - self.of_hit(known))
                out[hit:][months] = np.where(self.with_any(~np.isnan(values))[hit:], totals, np.nan)
        return out

    def all_leaves(self, months: pd.DatetimeIndex) -> Floats:
        return block(self.figures, self.figures.index, months)

    def actual(self, months: pd.DatetimeIndex) -> Floats:
        """The figures of the series that were hit."""
        return block(self.figures, self.hit, months)

    def later_effects(self, months: pd.DatetimeIndex, names: Sequence[str] | None = None) -> Floats:
        return np.nan_to_num(block(self.charged, self.hit if names is None else names, months), copy=False)

    def pre_event(self, count: int) -> Floats:
        """For every series, the year before the event, repeated over `count` months from its start."""
        return repeated_year(self.all_leaves(month_range(shifted(self.start, -YEAR), YEAR)), count)

    def of_hit(self, figures: np.ndarray) -> np.ndarray:
        """From a row for every series, those of the series that were hit."""
        return figures[self._rows]

    @cached_property
    def usual(self) -> Floats:
        """An average month before the event, as a column."""
        mean = self.figures.loc[:, : shifted(self.start, -1)].mean(axis=1).fillna(0).to_numpy()[:, None]
        return self.with_totals(mean)

    def contrast(self, expected: Floats, months: pd.DatetimeIndex, first: Indices, last: Indices) -> "Contrast":
        """Actual and expected for series and totals, from the column `first` to the column `last` of each series."""
        figures, column = self.all_leaves(months), np.arange(len(months))
        window = (column >= first[:, None]) & (column <= last[:, None])
        known = pd.DataFrame(~np.isnan(self.panel.known), self.panel.leaves, self.panel.months)
        known = known.reindex(index=self.hit, columns=months, fill_value=False).to_numpy()
        reported = (window & known).any(1, keepdims=True)  # estimates alone say nothing of an event
        actual, expected = self.of_hit(figures), (expected + self.later_effects(months)).clip(0)
        unknown = ~(window & reported) | np.isnan(actual) | np.isnan(expected)
        actual[unknown] = expected[unknown] = np.nan
        actual = self.with_totals(figures, actual)
        expected = self.with_totals(figures, expected)
        # A stated total is shown as stated, on both sides, where rounding puts it a little off its parts.
        for side in (actual, expected):
            side[len(self.hit) :] += np.nan_to_num(block(self.panel.discrepancies, self.totals, months))
        counted = ~np.isnan(actual)
        actual[~counted] = expected[~counted] = 0
        return Contrast(months, self.with_any(window), counted, actual, expected)


@dataclass(frozen=True)
class Contrast:
    """Series, then totals, by month. Both sides are zero in a month that is not counted."""

    months: pd.DatetimeIndex
    window: Flags
    counted: Flags
    actual: Floats
    expected: Floats
