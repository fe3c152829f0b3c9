"""All that a method is given: one regular series up to an origin, and its drivers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from footfall.errors import DataError

DAY = pd.Timedelta(days=1)


def filled(values: np.ndarray) -> np.ndarray:
    """Gaps take the value before them, down the first axis, so that none borrows from later. Leading gaps stay."""
    rows = np.arange(len(values)).reshape(-1, *[1] * (values.ndim - 1))
    return np.take_along_axis(values, np.maximum.accumulate(np.where(np.isnan(values), 0, rows)), 0)


@dataclass(frozen=True)
class Past:
    """Make one with `Past.of`."""

    values: pd.Series  # on a DatetimeIndex with a freq; NaN where missing
    known: pd.DataFrame  # drivers known ahead: the same times, and perhaps some to come
    observed: pd.DataFrame  # drivers known only once they happen: the same times

    @classmethod
    def of(cls, values: pd.Series, known: pd.DataFrame | None = None, observed: pd.DataFrame | None = None) -> Self:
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

    def until(self, origin: pd.Timestamp, horizon: int = 0) -> Self:
        """What was known at that time, by one about to forecast so many steps."""
        seen = self.values.index.searchsorted(origin, side="right")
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
            raise DataError(
                f"A known driver ends at {self.known.index[-1]}, before the forecast does. "
                f"Give each one's values up to {self.times(horizon)[-1]}, or leave it out."
            )
        return filled(given[: seen + horizon])

    def patched(self, season: int) -> np.ndarray:
        """The values, with each gap given the figure of a season before, or else the one before it."""
        values = self.values.to_numpy()
        if not np.isnan(values).any():
            return np.asarray(values)
        cycles = np.r_[np.full(-len(values) % season, np.nan), values].reshape(-1, season)
        return filled(filled(cycles).ravel()[-len(values) :])

    @property
    def step(self) -> pd.Timedelta:
        """The length of a step: of a typical one, where they differ."""
        freq = self.values.index.freq
        start = pd.Timestamp("2001-01-01") + freq
        return (start + 20 * freq - start) / 20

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
    def signed(self) -> bool:
        """Whether it has been below zero. If not, no forecast is."""
        return bool((self.values.to_numpy() < 0).any())
