"""A forecast as a distribution over a hierarchy, and the tables that are views of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from footfall.distribution.quantiles import SAMPLES, Distribution, quantile, tails
from footfall.distribution.sums import SHARD, sampled_sums, summed_paths
from footfall.errors import SettingsError
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import YEAR, Flags, Floats, Indices, shifted
from footfall.history.panel import RECENT, Panel
from footfall.settings.forecasting import Forecasting, Span

MAX_STRETCHED_TAIL = 0.25  # intervals with no more than this beyond each end are stretched to hold the forecast
ROUNDING = 1e-12  # of an amount: a sum that falls short of it by less has reached it


class Period(NamedTuple):
    period: str
    first: pd.Timestamp
    last: pd.Timestamp


@dataclass(frozen=True)
class Overridden:
    """What overrides replaced, and where."""

    untouched: Distribution
    reasons: list[str]
    which: np.ndarray  # leaves x the window: the place of each cell's reason, or -1


@dataclass(frozen=True)
class Forecast:
    """A forecast of every series, as a distribution. Each table is a view of it, and all of them add up."""

    panel: Panel[Forecasting]
    hierarchy: Hierarchy  # of the series that are forecast
    names: list[str]  # the rows of its tables
    window: pd.DatetimeIndex  # the recent past, then the months to come
    distribution: Distribution  # of the hierarchy's leaves, over the window
    overrides: Overridden | None = field(default=None, kw_only=True)
    # If it is in money: what a figure of 1 is worth, for each of the panel's leaves. NaN for one with no spend.
    prices: Floats | None = field(default=None, kw_only=True)

    @property
    def as_of(self) -> pd.Timestamp:
        return self.window[RECENT - 1]

    @property
    def months(self) -> pd.DatetimeIndex:
        return self.window[RECENT:]

    @cached_property
    def expected(self) -> pd.DataFrame:
        """The forecast as a grid of names by months."""
        return pd.DataFrame(self.by_name(self.distribution.centre[:, RECENT:]), self.names, self.months)

    def in_full(self) -> Self:
        """With the rows that only the report shows: remainders, and the sums of all series and by key column."""
        return replace(self, names=list(dict.fromkeys([*self.names, *self.available])))

    def named(self, names: Sequence[str] | str) -> Self:
        """With those rows alone."""
        names = [names] if isinstance(names, str) else list(names)
        if unknown := [name for name in names if name not in self.available]:
            lacking = "spend" if unknown[0] in self.hierarchy.rows else "forecast"
            raise SettingsError(f"There is no {lacking} for {unknown[0]!r}. Choose from the outlook's names.")
        return replace(self, names=names)

    def table(self, levels: Sequence[float] | None = None) -> pd.DataFrame:
        """A row for each series and month: forecast, lo and hi for each of the `levels` (in per cent), and median.

        While an override is in force, `untouched` has the model's own figure, and `override` the reason.
        """
        return monthly_tables([self], levels)[0]

    def paths(self, names: Sequence[str] | None = None, months: int | None = None) -> np.ndarray:
        """An array of `names` (by default all) x samples x the first `months`. Sum it for a total's true interval."""
        names = self.names if names is None else self.named(names).names
        coming = np.eye(len(self.window), dtype=bool)[RECENT:][:months]
        return summed_paths(self.distribution, self.hierarchy.matrix(names), coming).swapaxes(1, 2)

    def shards(self) -> Iterator[tuple[list[str], np.ndarray]]:
        """Every name's paths, a few names at a time."""
        size = SHARD // (SAMPLES * len(self.window))
        for start in range(0, len(self.names), size):
            yield (names := self.names[start : start + size]), self.paths(names)

    def total(
        self, first: pd.Timestamp | str, last: pd.Timestamp | str, levels: Sequence[float] | None = None
    ) -> pd.DataFrame:
        """A row a series: its total from the month `first` to `last`. `actual` is the part that has been reported."""
        return period_tables([self], [self._period(first, last)], levels)[0].drop(columns=list(Period._fields))

    def totals(self, levels: Sequence[float] | None = None, year_starts: int | None = None) -> pd.DataFrame:
        """Each series' next 12 months, the outturn of the year, and each later year that the horizon holds whole.

        A year begins in the month `year_starts`. A shorter horizon gives its own months, as "next 6 months".
        """
        return period_tables([self], self.periods(year_starts), levels)[0]

    def chance(self, series: str, first: pd.Timestamp | str, last: pd.Timestamp | str, at_least: float) -> float:
        """The probability that a series or a total comes to `at_least` from the month `first` to `last`.

        Months that have been reported count as they were. It is a share of 1,000 paths, so 0 and 1 are not certainty.
        """
        if not isinstance(series, str):
            raise SettingsError(f"series is {series!r}. Give one name. For the sum of several, declare a group.")
        if not isinstance(at_least, int | float | np.number) or np.isnan(at_least):
            raise SettingsError(f"at_least is {at_least!r}. Give a number, in the unit of your figures.")
        table = period_tables([self.named([series])], [self._period(first, last)], (), np.full((1, 1), at_least))[0]
        return float(table.chance.iloc[0])

    def periods(self, year_starts: int | None = None) -> list[Period]:
        """The periods of `totals`."""
        settings = self.panel.settings if year_starts is None else Forecasting.of(year_starts=year_starts)
        current = RECENT - (self.months[0].month - settings.year_starts) % YEAR
        coming = self.months[:YEAR]
        years = [
            Period("later year" if later else "current year", first, shifted(first, YEAR - 1))
            for later, first in enumerate(self.window[current : 1 - YEAR : YEAR])
        ]
        return [
            Period(f"next {len(coming)} months" if len(coming) > 1 else "next month", coming[0], coming[-1]),
            *years,
        ]

    @cached_property
    def available(self) -> dict[str, int]:
        """The hierarchy's row for each name that has figures: in money, only those whose leaves all have a spend."""
        if self.prices is None:
            return self.hierarchy.rows
        unpriced = self.hierarchy.with_sums(np.isnan(self.prices[self.panel_rows]))
        return {name: row for name, row in self.hierarchy.rows.items() if not unpriced[row]}

    @cached_property
    def panel_rows(self) -> Indices:
        """The panel's row for each leaf that is forecast."""
        return np.asarray(self.panel.leaves.get_indexer(self.hierarchy.leaves))

    def by_name(self, values: np.ndarray) -> np.ndarray:
        """From a row for each leaf that is forecast, a row for each name."""
        return np.asarray(self.hierarchy.with_sums(values)[self.rows])

    @cached_property
    def rows(self) -> Indices:
        """The hierarchy's row for each name."""
        return np.array([self.hierarchy.rows[name] for name in self.names], int)

    def to_date(self, past: Flags) -> Floats:
        """What each of the panel's leaves came to in some of its months, with estimates for those still awaited."""
        sums = self.panel.estimated[:, :-RECENT][:, past[:-RECENT]].sum(1) if past[:-RECENT].any() else 0
        recent = np.nan_to_num(self.panel.known[:, -RECENT:]) * self._prices[:, None]
        recent[self.panel_rows] = self.distribution.centre[:, :RECENT]
        return np.asarray(sums * self._prices + recent[:, past[-RECENT:]].sum(1))

    def reported_and_fixed(self, period: Period) -> tuple[Floats, Floats]:
        """For each name: what has been reported of a period, and the fixed amount to add to its paths' sums.

        That amount is what the distribution lacks: earlier months, ended series, and a stated total's discrepancy.
        """
        panel, hierarchy = self.panel, self.panel.hierarchy
        past, rows = (panel.months >= period.first) & (panel.months <= period.last), self._rows_in_panel
        # A stated total is taken as stated, where rounding puts it a little off its parts.
        price = hierarchy.summing @ self._prices / hierarchy.summing.sum(axis=1)
        discrepancy = np.r_[np.zeros(len(hierarchy.leaves)), panel.discrepancies.to_numpy()[:, past].sum(1) * price]
        fixed = self.to_date(past)
        fixed[self.panel_rows] -= self.distribution.centre[:, :RECENT][:, past[-RECENT:]].sum(1)
        actual = np.nansum(panel.known[:, past], 1) * self._prices
        return (hierarchy.with_sums(actual) + discrepancy)[rows], (hierarchy.with_sums(fixed) + discrepancy)[rows]

    def override_columns(self, spans: Flags) -> dict[str, np.ndarray]:
        """`untouched` and `override`, each as names x `spans` of the window. Empty if no override is in force."""
        if not self.overrides:
            return {}
        reasons = np.full((len(self.names), len(spans)), "", object)
        for place, reason in enumerate(self.overrides.reasons):
            reached = self.by_name((self.overrides.which == place) @ spans.T) > 0
            reasons[reached] += np.where(reasons[reached] == "", "", "; ").astype(object) + reason
        untouched = self.by_name(self.overrides.untouched.centre @ spans.T)
        return {"untouched": untouched, "override": np.where(reasons == "", np.array(None), reasons)}

    def long_table(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        """A row for each name and month to come, from a grid of names x months for each column."""
        keys = {
            "series": pd.Index(self.names, str).repeat(len(self.months)),
            "month": np.tile(self.months, len(self.names)),
        }
        return _frame(keys | {name: values.ravel() for name, values in columns.items()})

    def _period(self, first: pd.Timestamp | str, last: pd.Timestamp | str) -> Period:
        span = Span.of(start=first, end=last)
        first, last = pd.Timestamp(span.start), pd.Timestamp(span.end)
        if not self.window[0] <= first <= last <= self.window[-1]:
            raise SettingsError(
                f"There is no total from {first:%Y-%m} to {last:%Y-%m}. "
                f"Choose months from {self.window[0]:%Y-%m} to {self.window[-1]:%Y-%m}, or a longer horizon."
            )
        return Period("", first, last)

    @property
    def _prices(self) -> Floats:
        return np.ones(len(self.panel.leaves)) if self.prices is None else self.prices

    @cached_property
    def _rows_in_panel(self) -> Indices:
        return np.array([self.panel.hierarchy.rows[name] for name in self.names], int)


def monthly_tables(variants: Sequence[Forecast], levels: Sequence[float] | None = None) -> list[pd.DataFrame]:
    """The `table` of each of several forecasts of the same names, which were made from one by steps."""
    ends = _tails(variants[0], levels) | {"median": 0.5}
    months = np.eye(len(variants[0].window), dtype=bool)[RECENT:]
    return [
        one.long_table(_intervals(one.expected.to_numpy(), bounds, ends) | one.override_columns(months))
        for one, bounds in zip(variants, _monthly_quantiles(variants, list(ends.values())), strict=True)
    ]


def period_tables(
    variants: Sequence[Forecast],
    periods: Sequence[Period],
    levels: Sequence[float] | None = None,
    at_least: Floats | None = None,
) -> list[pd.DataFrame]:
    """The totals over `periods`, for each of several forecasts of the same names that were made from one by steps.

    A table has a row for each period and name. `at_least` (names x periods) adds the `chance` of reaching it.
    """
    first, ends = variants[0], _tails(variants[0], levels)
    spans = np.array([(first.window >= period.first) & (first.window <= period.last) for period in periods])
    past = np.array([[one.reported_and_fixed(period) for period in periods] for one in variants])
    actual, fixed = past.transpose(2, 0, 3, 1)  # each variants x names x periods
    bounds, chances = np.empty((*fixed.shape, len(ends))), np.empty(fixed.shape)
    distinct, which = np.unique(spans, axis=0, return_inverse=True)  # in December the year is the next 12 months
    distributions = [one.distribution for one in variants]
    for rows, samples in sampled_sums(distributions, first.hierarchy.matrix(first.names), distinct):
        samples.sort()
        bounds[:, rows] = quantile(samples, list(ends.values()))[:, :, which]
        if at_least is not None:
            needed = at_least[rows] * (1 - ROUNDING) - fixed[:, rows]
            chances[:, rows] = (samples[:, :, which] >= needed[..., None]).mean(-1)
    labels = pd.DataFrame(periods).loc[np.arange(len(periods)).repeat(len(first.names))].reset_index(drop=True)
    labels.insert(0, "series", pd.Index(first.names * len(periods), str))
    tables = []
    for place, one in enumerate(variants):
        forecast, overrides = one.by_name(one.distribution.centre @ spans.T) + fixed[place], one.override_columns(spans)
        columns = {"actual": actual[place]} | _intervals(forecast, bounds[place] + fixed[place, ..., None], ends)
        columns |= {} if at_least is None else {"chance": chances[place]}
        if overrides:
            columns |= overrides | {"untouched": overrides["untouched"] + fixed[place]}
        tables.append(_frame(dict(labels) | {name: values.T.ravel() for name, values in columns.items()}))
    return tables


def _tails(forecast: Forecast, levels: Sequence[float] | None) -> dict[str, float]:
    return tails((forecast.panel.settings if levels is None else Forecasting.of(levels=levels)).levels)


def _monthly_quantiles(variants: Sequence[Forecast], chances: list[float]) -> np.ndarray:
    """Variants x names x months x chances. A leaf has its own quantiles, and a total takes them from its paths."""
    first, distributions = variants[0], [one.distribution for one in variants]
    found = np.empty((len(variants), len(first.names), len(first.months), len(chances)))
    leaves = first.rows < len(first.hierarchy.leaves)
    for into, distribution in zip(found, distributions, strict=True):
        into[leaves] = distribution.bounds(chances)[first.rows[leaves], RECENT:]
    totals, months = np.flatnonzero(~leaves), np.eye(len(first.window), dtype=bool)[RECENT:]
    for rows, samples in sampled_sums(distributions, first.hierarchy.matrix([first.names[n] for n in totals]), months):
        found[:, totals[rows]] = quantile(np.sort(samples), chances)
    return found


def _intervals(forecast: np.ndarray, bounds: np.ndarray, ends: dict[str, float]) -> dict[str, np.ndarray]:
    """A very skewed forecast can lie outside its own interval, which a reader would take for a mistake."""
    columns = {"forecast": forecast}
    for place, (name, chance) in enumerate(ends.items()):
        stretch, bound = np.minimum if chance < 0.5 else np.maximum, bounds[..., place]
        columns[name] = stretch(bound, forecast) if min(chance, 1 - chance) <= MAX_STRETCHED_TAIL else bound
    return columns


def _frame(columns: dict[str, Any]) -> pd.DataFrame:
    """A column of reasons is text, even if it is blank throughout."""
    return pd.DataFrame({name: pd.array(own, "str") if own.dtype == object else own for name, own in columns.items()})
