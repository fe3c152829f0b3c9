"""The backtest: stand at each origin in turn, and hand the method only what was known there."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from footfall.distribution.quantiles import MIDDLE, at
from footfall.errors import FootfallError, SettingsError
from footfall.history.past import Past
from footfall.methods.default import Default, refusal
from footfall.methods.intervals import MAX_ORIGINS, bounds_around, half_widths, residuals
from footfall.methods.method import Method


@dataclass(frozen=True)
class Walk:
    """One method's forecasts of one series, from each origin."""

    past: Past  # the whole series, which the method never saw
    origins: pd.DatetimeIndex  # the last time seen
    forecasts: np.ndarray  # origins x steps; NaN where none was made
    seconds: float = 0  # of processor time
    losses: list[float] = field(default_factory=list)  # of the first fit
    failure: str | None = None  # why there are no forecasts
    quantiles: np.ndarray | None = None  # of the default model, which has its own

    @property
    def actuals(self) -> np.ndarray:
        """Origins x steps; NaN where missing or past the end."""
        horizon = self.forecasts.shape[1]
        values = np.r_[self.past.values.to_numpy(), np.full(horizon, np.nan)]
        return np.where(self._seen[:, None] > 0, values[self._seen[:, None] + np.arange(horizon)], np.nan)

    def bounds(self, probabilities: Sequence[float]) -> np.ndarray:
        """Origins x steps x probabilities. Each origin uses only errors known by then: NaN while those are too few."""
        if self.quantiles is not None:
            return at(self.quantiles, ndtri(probabilities))
        seen, actuals = self._seen, self.actuals
        due = seen[:, None] + np.arange(self.forecasts.shape[1])
        first_negative = np.r_[self.past.values.to_numpy() < 0, True].argmax()
        bounds = np.full((*self.forecasts.shape, len(probabilities)), np.nan)
        for row in range(1, len(seen)):
            earlier, signed = slice(max(row - MAX_ORIGINS, 0), row), seen[row] > first_negative
            errors = residuals(
                self.forecasts[earlier], np.where(due[earlier] < seen[row], actuals[earlier], np.nan), signed
            )
            stride = (seen[row] - seen[0]) / row or 1
            bounds[row] = bounds_around(
                self.forecasts[row], half_widths(errors, probabilities, due.shape[1], stride), signed
            )
        return bounds

    @property
    def _seen(self) -> np.ndarray:
        return np.asarray(self.past.values.index.searchsorted(self.origins, side="right"))


def walk(
    method: Method,
    pasts: Mapping[str, Past],
    origins: Sequence[pd.Timestamp],
    horizon: int,
    refit: Sequence[pd.Timestamp] = (),
) -> Iterator[tuple[str, Walk]]:
    """Each series with its walk. The method is fitted at the first origin, and again at those in `refit`.

    An origin at a series' last time forecasts past its end. A failure is recorded, and stops no other series.
    """
    times = pd.DatetimeIndex(origins)
    if times.empty or not times.is_monotonic_increasing or not times.is_unique:
        raise SettingsError("Give one origin or more, in order, each once.")
    fresh = times.isin([times[0], *refit])
    walks = {}
    if isinstance(method, Default) and (monthly := {name: past for name, past in pasts.items() if not refusal(past)}):
        walks = _together(method, monthly, times, horizon, fresh)
    for name, past in pasts.items():
        yield name, walks.get(name) or _alone(method, past, times, horizon, fresh)


def reason(error: Exception) -> str:
    """A failure in one line. A method may be anyone's code, so it may raise anything."""
    _heed_stop(error)
    return str(error) if isinstance(error, FootfallError) else f"{type(error).__name__}: {error}".splitlines()[0]


def _heed_stop(error: Exception) -> None:
    """Training that was told to stop is no fault of a series, and ends the whole job."""
    if isinstance(error.__cause__, SystemExit):
        raise error


def _reach(past: Past, origin: pd.Timestamp, horizon: int) -> int:
    """Steps to forecast. Short of the end, they stop there, as the drivers may."""
    times = past.values.index
    left = len(times) - times.searchsorted(origin, side="right")
    return int(min(left, horizon) or horizon) if times[0] <= origin <= times[-1] else 0


def _alone(method: Method, past: Past, origins: pd.DatetimeIndex, horizon: int, fresh: np.ndarray) -> Walk:
    start, forecasts, fits = time.process_time(), np.full((len(origins), horizon), np.nan), []
    try:
        for row, origin in enumerate(origins):
            if fresh[row]:
                fits.append(method.fit(past.until(origin), horizon))
            if steps := _reach(past, origin, horizon):
                forecasts[row, :steps] = fits[-1].steps(past.until(origin, steps), steps)
    except Exception as error:
        return Walk(past, origins, forecasts * np.nan, failure=reason(error))
    return Walk(past, origins, forecasts, time.process_time() - start, fits[0].losses)


def _together(
    method: Default, pasts: Mapping[str, Past], origins: pd.DatetimeIndex, horizon: int, fresh: np.ndarray
) -> dict[str, Walk]:
    """Empty if the series cannot be forecast together. Each is then tried alone, which shows whose fault it is."""
    start, made, fits = time.process_time(), [], []
    try:
        for row, origin in enumerate(origins):
            if fresh[row]:
                fits.append(method.learn_together({name: past.until(origin) for name, past in pasts.items()}))
            steps = max(_reach(past, origin, horizon) for past in pasts.values()) or 1
            cut = {name: past.until(origin, steps) for name, past in pasts.items()}
            quantiles = method.quantiles(fits[-1], cut, origin, steps)
            made.append(np.pad(quantiles, ((0, 0), (0, horizon - steps), (0, 0)), constant_values=np.nan))
    except FootfallError as error:
        _heed_stop(error)
        return {}
    seconds, losses = (time.process_time() - start) / len(pasts), fits[0]["losses"].tolist()
    return {
        name: Walk(past, origins, own[..., MIDDLE], seconds, losses, quantiles=own)
        for (name, past), own in zip(pasts.items(), np.stack(made, 1), strict=True)
        if not np.isnan(own).all()
    }
