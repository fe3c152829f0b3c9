"""The outlook: one forecast, and the tables that are views of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from footfall.distribution.quantiles import SAMPLES, Distribution, quantile, tails
from footfall.errors import SettingsError
from footfall.forecasting.groups import summing
from footfall.history.panel import RECENT, spread
from footfall.settings.forecasting import Forecasting, Span

SHARD = 4_000_000  # sampled values in memory at once


@dataclass(frozen=True)
class Outlook:
    history: pd.DataFrame  # up to the as-of month
    settings: Forecasting
    series: list[str]
    groups: dict[str, list[str]]
    short: list[str]  # forecast from under two years of figures
    left_out: list[str]  # ended, or with no month to learn from
    replaced: list[str]  # the chosen method failed on them, so the seasonal naive forecast stands in
    window: pd.DatetimeIndex  # the recent past, then the months to come
    centre: np.ndarray  # series x window: the figure where it is known, else the forecast
    distribution: Distribution
    causes: Callable[[], dict[str, np.ndarray]]  # series x months, summing to the forecast

    @property
    def as_of(self) -> pd.Timestamp:
        return self.window[RECENT - 1]

    @property
    def months(self) -> pd.DatetimeIndex:
        return self.window[RECENT:]

    @property
    def names(self) -> list[str]:
        return [*self.series, *self.groups]

    @cached_property
    def median(self) -> pd.DataFrame:
        return pd.DataFrame(self._with_groups(self.centre[:, RECENT:]), self.names, self.months)

    def table(self, levels: Sequence[float] | None = None) -> pd.DataFrame:
        """A row for each series and month: forecast, lo80, hi80 and so on."""
        ends = self._tails(levels)
        bounds = [self.distribution.bounds(list(ends.values()))[:, RECENT:]]
        bounds += self._bounds(list(self.groups), np.arange(RECENT, len(self.window)), ends)
        return self._long(_intervals(self.median.to_numpy(), np.concatenate(bounds), ends))

    def parts(self) -> pd.DataFrame:
        """Why the forecast is what it is: level, trend, season, holidays, recovery and drivers sum to it."""
        return self._long({cause: self._with_groups(values) for cause, values in self.causes().items()})

    def paths(self, names: Sequence[str] | None = None, months: int | None = None) -> np.ndarray:
        """Names x samples x months. Sum them over months or series for a total's true interval."""
        names = self.names if names is None else [names] if isinstance(names, str) else names
        return self._paths(names, np.arange(RECENT, len(self.window))[:months]).swapaxes(1, 2)

    def shards(self) -> Iterator[tuple[list[str], np.ndarray]]:
        """Every name's paths, a few at a time."""
        for names in self._in_shards(self.names):
            yield names, self.paths(names)

    def total(
        self, first: pd.Timestamp | str, last: pd.Timestamp | str, levels: Sequence[float] | None = None
    ) -> pd.DataFrame:
        """The total from one month to another. `actual` is the part of `forecast` that has been reported."""
        span = Span.of(start=first, end=last)
        first, last = pd.Timestamp(span.start), pd.Timestamp(span.end)
        if not self.window[0] <= first <= last <= self.window[-1]:
            raise SettingsError(
                f"There is no total from {first:%Y-%m} to {last:%Y-%m}. "
                f"Choose months from {self.window[0]:%Y-%m} to {self.window[-1]:%Y-%m}, or a longer horizon."
            )
        months, ends = np.flatnonzero((self.window >= first) & (self.window <= last)), self._tails(levels)
        bounds = np.concatenate(self._bounds(self.names, months, ends, summed=True))[:, 0]
        actual = np.nansum(spread(self.history, self.series, self.window[months]), 1)
        columns = _intervals(self._with_groups(self.centre[:, months].sum(1)), bounds, ends)
        return pd.DataFrame({"series": self.names, "actual": self._with_groups(actual), **columns})

    def totals(self, levels: Sequence[float] | None = None, year_starts: int | None = None) -> pd.DataFrame:
        """The next 12 months, and the outturn of the year that the next month falls in."""
        starts = self.settings if year_starts is None else Forecasting.of(year_starts=year_starts)
        gone = (self.months[0].month - starts.year_starts) % 12
        tables: list[pd.DataFrame] = []
        for period, first in (("next 12 months", self.months[0]), ("current year", self.window[RECENT - gone])):
            last = first + pd.DateOffset(months=11)
            table = tables[0] if tables and not gone else self.total(first, last, levels)
            tables.append(table.assign(period=period, first=first, last=last))
        table = pd.concat(tables, ignore_index=True)
        return table[["series", "period", "first", "last", *table.columns[1:-3]]]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.series)}

    def _tails(self, levels: Sequence[float] | None) -> dict[str, float]:
        return tails((self.settings if levels is None else Forecasting.of(levels=levels)).levels)

    def _in_shards(self, names: list[str]) -> Iterator[list[str]]:
        size = SHARD // (SAMPLES * len(self.window))
        return (names[start : start + size] for start in range(0, len(names), size))

    def _bounds(
        self, names: list[str], months: np.ndarray, ends: dict[str, float], summed: bool = False
    ) -> list[np.ndarray]:
        ordered = (np.sort(self._paths(shard, months, summed)) for shard in self._in_shards(names))
        return [quantile(paths, list(ends.values())) for paths in ordered]

    def _paths(self, names: Sequence[str], months: np.ndarray, summed: bool = False) -> np.ndarray:
        if unknown := [name for name in names if name not in self._rows and name not in self.groups]:
            raise SettingsError(f"There is no forecast for {unknown[0]!r}. Choose from the outlook's names.")
        wanted = {str(place): self.groups.get(name, [name]) for place, name in enumerate(names)}
        needed = sorted({part for parts in wanted.values() for part in parts})
        matrix, start = summing(wanted, needed).tocsc(), 0
        paths = np.zeros((len(names), 1 if summed else len(months), SAMPLES))
        for shard in self._in_shards(needed):
            drawn = self.distribution.paths(np.array([self._rows[name] for name in shard]), months, summed)
            paths += (matrix[:, start : start + len(shard)] @ drawn.reshape(len(shard), -1)).reshape(paths.shape)
            start += len(shard)
        return paths

    def _with_groups(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, summing(self.groups, self.series) @ values])

    def _long(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([self.names, self.months], names=["series", "month"])
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()


def _intervals(centre: np.ndarray, bounds: np.ndarray, ends: dict[str, float]) -> dict[str, np.ndarray]:
    """A sum of medians is not the median of the sum, so a narrow interval is stretched to hold it."""
    return {"forecast": centre} | {
        name: (np.minimum if probability < 0.5 else np.maximum)(bounds[..., place], centre)
        for place, (name, probability) in enumerate(ends.items())
    }
