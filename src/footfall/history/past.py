"""All that a method is given: one regular series up to an origin, and its drivers."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history.months import YEAR
from footfall.languages import Message

DAY = pd.Timedelta(days=1)


def forward_fill(values: np.ndarray) -> np.ndarray:
    """Gaps take the value before them, down the first axis, so that none borrows from later. Leading gaps stay."""
    rows = np.arange(len(values)).reshape(-1, *[1] * (values.ndim - 1))
    return np.take_along_axis(values, np.maximum.accumulate(np.where(np.isnan(values), 0, rows)), 0)


@cache
def _length(freq: pd.DateOffset) -> pd.Timedelta:
    start = pd.Timestamp("2001-01-01") + freq
    return (start + 20 * freq - start) / 20


@dataclass(frozen=True)
class Past:
    """One evenly spaced series, of any frequency, with its drivers. Make one with `Past.of`."""

    values: pd.Series  # on a DatetimeIndex with a freq; NaN where missing
    known: pd.DataFrame  # drivers known ahead: the same times, and perhaps some to come
    observed: pd.DataFrame  # drivers known only once they happen: the same times

    @classmethod
    def of(cls, values: pd.Series, known: pd.DataFrame | None = None, observed: pd.DataFrame | None = None) -> Self:
        """Check a series and its drivers, and put them on the same times.

        Args:
            values: Figures on an evenly spaced DatetimeIndex, with NaN where one is missing.
            known: Drivers that are known ahead, by time. They must reach the end of any forecast.
            observed: Drivers that are known only once they have happened, by time.
        """
        if not isinstance(values, pd.Series) or not isinstance(values.index, pd.DatetimeIndex) or values.empty:
            raise DataError("Give the past figures as a pandas Series with a DatetimeIndex.")
        freq = values.index.freq or pd.DatetimeIndex(values.index, freq="infer").freq
        if not freq or not values.index.is_monotonic_increasing:
            raise DataError("The times are not evenly spaced and in order. Use .sort_index().asfreq(...) first.")
        times = pd.date_range(values.index[0], periods=len(values), freq=freq)
        known, observed = (pd.DataFrame(table, times if table is None else None) for table in (known, observed))
        if not all(isinstance(t.index, pd.DatetimeIndex) and t.index.is_unique for t in (known, observed)):
            raise DataError("Give drivers as a DataFrame with times as its index, each time once.")
        if any((table.index.tz is None) != (times.tz is None) for table in (known, observed)):
            raise DataError("Give the figures and the drivers both a time zone, or neither.")
        try:
            end = known.sort_index().bfill().dropna().index.union(times[-1:]).max()  # while every driver lasts
            reach = pd.date_range(times[0], end, freq=freq)
            parts = values.set_axis(times), known.reindex(reach), observed.reindex(times)
            parts = tuple(part.astype(float) for part in parts)
        except (TypeError, ValueError) as error:
            raise DataError(f"Figures and drivers must be numbers ({error}). Correct or drop that column.") from None
        if any(np.isinf(part.to_numpy()).any() for part in parts):
            raise DataError("A figure or a driver is infinite. Correct it, or leave it blank.")
        return cls(*parts)

    def seen(self, origins: pd.Timestamp | pd.DatetimeIndex) -> np.ndarray:
        """How many steps are known at each origin, whose own figure is the last of them."""
        return np.asarray(self.values.index.searchsorted(origins, side="right"))

    def following(self, origins: pd.DatetimeIndex, horizon: int) -> np.ndarray:
        """Origins x steps: the figures after each origin, with NaN where one is missing or past the end."""
        values, seen = np.r_[self.values.to_numpy(), np.full(horizon, np.nan)], self.seen(origins)[:, None]
        return np.where(seen > 0, values[seen + np.arange(horizon)], np.nan)

    def reach(self, origin: pd.Timestamp, horizon: int) -> int:
        """The steps to forecast from an origin. One before the last time stops there, as the drivers may."""
        times = self.values.index
        return min(len(times) - int(self.seen(origin)), horizon) or horizon if times[0] <= origin <= times[-1] else 0

    def until(self, origin: pd.Timestamp, horizon: int = 0) -> Self:
        """Cut at an origin. Only the known drivers run on, for `horizon` steps."""
        seen = int(self.seen(origin))
        return type(self)(self.values.iloc[:seen], self.known.iloc[: seen + horizon], self.observed.iloc[:seen])

    def times(self, horizon: int) -> pd.DatetimeIndex:
        """The steps to come."""
        return pd.date_range(self.values.index[-1], periods=horizon + 1, freq=self.values.index.freq)[1:]

    def ahead(self, horizon: int) -> np.ndarray:
        """Steps x known drivers, from the first time to the last step to come."""
        seen, given = len(self.values), self.known.to_numpy(float)
        if not given.shape[1]:
            return np.empty((seen + horizon, 0))
        if horizon and len(given) < seen + horizon:
            raise DataError(Message("failure.driver_ends", ends=self.known.index[-1], needed=self.times(horizon)[-1]))
        return forward_fill(given[: seen + horizon])

    def patched(self, season: int) -> np.ndarray:
        """The values, with each gap given the figure of a season before, or else the one before it."""
        values = self.values.to_numpy()
        if not np.isnan(values).any():
            return np.asarray(values)
        return forward_fill(self.cycles(season).ravel()[-len(values) :])

    def cycles(self, period: int) -> np.ndarray:
        """The values in rows of one period, the last of which ends with them. A gap takes the figure above it."""
        values = self.values.to_numpy()
        return forward_fill(np.r_[np.full(-len(values) % period, np.nan), values].reshape(-1, period))

    @property
    def step(self) -> pd.Timedelta:
        """The length of a step: of a typical one, where they differ."""
        return _length(self.values.index.freq)

    @property
    def season(self) -> int:
        """Steps in the main cycle: a day for steps under a day, a week for days, and otherwise a year."""
        step = self.step
        return max(round((DAY if step < DAY else 7 * DAY if step < 2 * DAY else 365.25 * DAY) / step), 1)

    @property
    def week(self) -> int:
        """Steps in a week, or in a season if that is longer."""
        return max(self.season, round(7 * DAY / self.step))

    @property
    def monthly(self) -> bool:
        return self.season == YEAR and self.step > 7 * DAY

    @property
    def signed(self) -> bool:
        """Whether the series has been below zero. If not, no forecast is."""
        return bool((self.values.to_numpy() < 0).any())
