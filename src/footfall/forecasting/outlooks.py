"""The outlook: one forecast, and the tables that are views of it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from footfall.distribution.quantiles import SAMPLES, Distribution, quantile, tails
from footfall.errors import SettingsError
from footfall.forecasting.adjustment import Adjustment
from footfall.history import require, within
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import YEAR, shifted
from footfall.history.panel import RECENT, Panel
from footfall.history.previews import preview
from footfall.settings.forecasting import Change, Forecasting, Span

SHARD = 4_000_000  # sampled values in memory at once
HOLDING = 0.25  # an interval with no more than this beyond each end is stretched to hold the forecast


@dataclass(frozen=True)
class Outlook:
    """A forecast of every series, as a distribution. Each table is a view of it, and all of them add up."""

    panel: Panel[Forecasting]
    hierarchy: Hierarchy  # of the series that are forecast
    names: list[str]  # the rows of its tables
    short: list[str]  # forecast from under two years of figures
    left_out: list[str]  # ended, or with no month to learn from
    replaced: list[str]  # the chosen method failed on them, so the seasonal naive forecast stands in
    window: pd.DatetimeIndex  # the recent past, then the months to come
    distribution: Distribution  # of the hierarchy's leaves, over the window
    causes: Callable[[], dict[str, np.ndarray]]  # leaves x months, summing to the forecast

    @property
    def as_of(self) -> pd.Timestamp:
        return self.window[RECENT - 1]

    @property
    def months(self) -> pd.DatetimeIndex:
        return self.window[RECENT:]

    @cached_property
    def expected(self) -> pd.DataFrame:
        """The forecast as a grid of names by months."""
        return pd.DataFrame(self._by_name(self.distribution.centre[:, RECENT:]), self.names, self.months)

    def __repr__(self) -> str:
        year = self.expected.iloc[:, :YEAR]
        sums = year.sum(axis=1).rename("forecast").rename_axis("series").reset_index()
        title = f"Outlook as of {self.as_of:%Y-%m}. The sum of {year.columns[0]:%Y-%m} to {year.columns[-1]:%Y-%m}:"
        return preview(title, sums, "forecast", "table(), totals(), adjusted(), plot()")

    def in_full(self) -> Self:
        """With the rows that only the report shows: remainders, and the sums of all series and by key column."""
        return replace(self, names=list(dict.fromkeys([*self.names, *self.hierarchy.names])))

    def under(self, changes: Iterable[Mapping[str, Any]]) -> Self:
        """The outlook in a scenario.

        Args:
            changes: Each has `start`, optionally `end` and `series`, and one of `factor`, `add` (to each month) and
                `total` (over the months). They are applied in order.

        Returns:
            Another Outlook, whose `parts()` has the difference as `scenario`.
        """
        distribution = self.distribution
        for change in (Change.of(**given) for given in changes):
            require(change.series, self.hierarchy.names, "A change")
            distribution = _changed(distribution, change, self.hierarchy, self.window)
        difference = (distribution.centre - self.distribution.centre)[:, RECENT:]

        def causes() -> dict[str, np.ndarray]:
            before = self.causes()
            return before | {"scenario": before.get("scenario", 0) + difference}

        return replace(self, distribution=distribution, causes=causes)

    def table(self, levels: Sequence[float] | None = None) -> pd.DataFrame:
        """A row for each series and month: forecast, lo and hi for each of the `levels` (in per cent), and median."""
        ends = self._tails(levels) | {"median": 0.5}
        bounds = self.quantiles(list(ends.values()))
        return self._long(_intervals(self.expected.to_numpy(), bounds, ends))

    def quantiles(self, chances: list[float]) -> np.ndarray:
        """An array of names x months x `chances`: the figure that each month stays below with that probability."""
        return self._quantiles(np.arange(RECENT, len(self.window)), chances, summed=False)

    def parts(self) -> pd.DataFrame:
        """Why the forecast is what it is: level, trend, season, holidays, recovery and drivers sum to it."""
        return self._long({cause: self._by_name(values) for cause, values in self.causes().items()})

    def adjusted(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """The history of `names` (by default all): series, month, value, adjusted (for season) and trend."""
        return self.adjustment.table(self.names if names is None else names)

    def trends(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """A row for each of `names` (by default all): how its trend moved in six months, and how sure that is."""
        return self.adjustment.directions(self.names if names is None else names).reset_index()

    @cached_property
    def adjustment(self) -> Adjustment:
        return Adjustment(self.panel)

    def paths(self, names: Sequence[str] | None = None, months: int | None = None) -> np.ndarray:
        """An array of `names` (by default all) x samples x the first `months`. Sum it for a total's true interval."""
        names = self.names if names is None else [names] if isinstance(names, str) else names
        if unknown := [name for name in names if name not in self.hierarchy.rows]:
            raise SettingsError(f"There is no forecast for {unknown[0]!r}. Choose from the outlook's names.")
        coming = np.arange(RECENT, len(self.window))[:months]
        return self.distribution.sums(self.hierarchy.matrix(names), coming).swapaxes(1, 2)

    def shards(self) -> Iterator[tuple[list[str], np.ndarray]]:
        """Every name's paths, a few names at a time."""
        for names in self._in_shards(self.names):
            yield names, self.paths(names)

    def total(
        self, first: pd.Timestamp | str, last: pd.Timestamp | str, levels: Sequence[float] | None = None
    ) -> pd.DataFrame:
        """A row a series: its total from the month `first` to `last`. `actual` is the part that has been reported."""
        span = Span.of(start=first, end=last)
        first, last = pd.Timestamp(span.start), pd.Timestamp(span.end)
        if not self.window[0] <= first <= last <= self.window[-1]:
            raise SettingsError(
                f"There is no total from {first:%Y-%m} to {last:%Y-%m}. "
                f"Choose months from {self.window[0]:%Y-%m} to {self.window[-1]:%Y-%m}, or a longer horizon."
            )
        months, ends = np.flatnonzero((self.window >= first) & (self.window <= last)), self._tails(levels)
        bounds = self._quantiles(months, list(ends.values()), summed=True)[:, 0]
        panel, past = self.panel, self.panel.months.isin(self.window[months])
        counted = np.nansum(panel.known[:, past], 1)
        # A stated total is taken as stated, where rounding puts it a little off its parts.
        actual = pd.Series(panel.hierarchy.with_sums(counted), panel.hierarchy.names)
        actual = actual.add(panel.discrepancies.loc[:, past].sum(axis=1), fill_value=0)[self.names].to_numpy()
        beyond = actual - self._by_name(counted[panel.leaves.get_indexer(self.hierarchy.leaves)])
        forecast = self._by_name(self.distribution.centre[:, months].sum(1)) + beyond
        columns = _intervals(forecast, bounds + beyond[:, None], ends)
        return pd.DataFrame({"series": self.names, "actual": actual, **columns})

    def totals(self, levels: Sequence[float] | None = None, year_starts: int | None = None) -> pd.DataFrame:
        """Each series' next 12 months, and the outturn of the year, which begins in the month `year_starts`."""
        starts = self.panel.settings if year_starts is None else Forecasting.of(year_starts=year_starts)
        gone = (self.months[0].month - starts.year_starts) % YEAR
        tables: list[pd.DataFrame] = []
        for period, first in (("next 12 months", self.months[0]), ("current year", self.window[RECENT - gone])):
            last = shifted(first, YEAR - 1)
            table = tables[0] if tables and not gone else self.total(first, last, levels)
            tables.append(table.assign(period=period, first=first, last=last))
        table = pd.concat(tables, ignore_index=True)
        return table[["series", "period", "first", "last", *table.columns[1:-3]]]

    def _tails(self, levels: Sequence[float] | None) -> dict[str, float]:
        return tails((self.panel.settings if levels is None else Forecasting.of(levels=levels)).levels)

    def _in_shards(self, names: list[str]) -> Iterator[list[str]]:
        size = SHARD // (SAMPLES * len(self.window))
        return (names[start : start + size] for start in range(0, len(names), size))

    def _quantiles(self, months: np.ndarray, chances: list[float], summed: bool) -> np.ndarray:
        """Names x months x chances. A leaf's month has its own quantiles, and any sum takes them from its paths."""
        rows, leaves = self._rows, len(self.hierarchy.leaves)
        found = np.empty((len(rows), 1 if summed else len(months), len(chances)))
        drawn = (rows >= leaves) | summed
        if not summed:
            found[~drawn] = self.distribution.bounds(chances)[np.ix_(rows[~drawn], months)]
        places, size = np.flatnonzero(drawn), SHARD // (SAMPLES * found.shape[1])
        for shard in (places[start : start + size] for start in range(0, len(places), size)):
            matrix = self.hierarchy.matrix([self.names[place] for place in shard])
            found[shard] = quantile(np.sort(self.distribution.sums(matrix, months, summed)), chances)
        return found

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.array([self.hierarchy.rows[name] for name in self.names])

    def _by_name(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.hierarchy.with_sums(values)[self._rows])

    def _long(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([self.names, self.months], names=["series", "month"])
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()


def _changed(
    distribution: Distribution, change: Change, hierarchy: Hierarchy, window: pd.DatetimeIndex
) -> Distribution:
    leaves = tuple(hierarchy.leaves_of(change.series))
    cells = within([change.model_copy(update={"series": leaves})], hierarchy.leaves, window)
    cells[:, :RECENT] = False
    if not cells.any():
        span = f"{window[RECENT]:%Y-%m} to {window[-1]:%Y-%m}"
        raise SettingsError(f"A change from {change.start} has no month in the forecast. Choose from {span}.")
    forecast = distribution.centre * cells
    if change.add is not None:
        shares = np.where(forecast.any(0), forecast, cells)
        return distribution.shifted(change.add * shares / shares.sum(0).clip(1e-300))
    if change.total is not None and not forecast.any():
        return distribution.shifted(change.total * cells / cells.sum())
    factor = change.factor if change.factor is not None else change.total / forecast.sum()
    return distribution.scaled(np.where(cells, factor, 1))


def _intervals(forecast: np.ndarray, bounds: np.ndarray, ends: dict[str, float]) -> dict[str, np.ndarray]:
    """A very skewed forecast can lie outside its own interval, which a reader would take for a mistake."""
    columns = {"forecast": forecast}
    for place, (name, chance) in enumerate(ends.items()):
        stretch, bound = np.minimum if chance < 0.5 else np.maximum, bounds[..., place]
        columns[name] = stretch(bound, forecast) if min(chance, 1 - chance) <= HOLDING else bound
    return columns
