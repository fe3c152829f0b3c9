"""The rolling-origin backtest, which hands a method only what was known at each origin."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from footfall.distribution.quantiles import SCORES, at
from footfall.errors import FootfallError, SettingsError
from footfall.history.past import Past
from footfall.methods.batch import SeriesBatch
from footfall.methods.intervals import MAX_ORIGINS, bounds_around, half_widths, residuals
from footfall.methods.method import Method, failure_reason


@dataclass(frozen=True)
class Walk:
    """One method's forecasts of one series, from each origin."""

    past: Past  # the whole series, which the method never saw
    origins: pd.DatetimeIndex  # the last time seen
    forecasts: np.ndarray  # origins x steps; NaN where none was made
    seconds: float = 0  # of processor time
    losses: list[float] = field(default_factory=list)  # of the first fit
    failure: str | None = None  # why there are no forecasts
    quantiles: np.ndarray | None = None  # of a method that has a distribution of its own

    @property
    def actuals(self) -> np.ndarray:
        """Origins x steps; NaN where missing or past the end."""
        return self.past.following(self.origins, self.forecasts.shape[1])

    def bounds(self, probabilities: Sequence[float]) -> np.ndarray:
        """Origins x steps x probabilities. Each origin uses only errors known by then: NaN while those are too few."""
        if self.quantiles is not None:
            return at(self.quantiles, ndtri(probabilities))
        seen, actuals = self.past.seen(self.origins), self.actuals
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


def walk(
    method: Method,
    pasts: Mapping[str, Past],
    origins: Sequence[pd.Timestamp],
    horizon: int,
    refit: Sequence[pd.Timestamp] = (),
) -> Iterator[tuple[str, Walk]]:
    """Backtest a method on some series. A failure is recorded, and stops no other series.

    Args:
        method: An unfitted method. It is fitted at the first origin.
        pasts: Each series by its name.
        origins: The last time that each forecast sees, in order. A series' own last time forecasts past its end.
        horizon: Steps to forecast from each.
        refit: The origins at which it is fitted again.

    Yields:
        Each name with its `Walk`, which holds the forecasts, the actual figures and the intervals.
    """
    times, refit = pd.DatetimeIndex(origins), list(pd.DatetimeIndex(refit))
    if times.empty or not times.is_monotonic_increasing or not times.is_unique:
        raise SettingsError("Give one origin or more, in order, each once.")
    joint = {name: past for name, past in pasts.items() if method.pretrained and not method.refusal(past)}
    walks = _walk_together(method, joint, times, horizon, refit) if joint else {}
    for name, past in pasts.items():
        yield name, walks.get(name) or _walk_alone(method, past, times, horizon, refit)


def joint_forecasts(fitted: Method, pasts: Sequence[Past], origin: pd.Timestamp, horizon: int) -> np.ndarray:
    """Series x the months after the origin x (the forecast, then its quantiles). NaN for a series that is not going."""
    batch, factors = SeriesBatch.of(pasts, origin, horizon)
    made, forecasts = fitted.predict_batch(batch, horizon), np.repeat(factors[..., None], 1 + len(SCORES), 2)
    own = np.dstack([fitted.distribution(made, batch).centre, made.quantiles])
    forecasts[~np.isnan(factors[:, 0])] *= own[:, -horizon:] * made.driven[:, -horizon:, None]
    return forecasts


def _walk_alone(method: Method, past: Past, origins: pd.DatetimeIndex, horizon: int, refit: list[pd.Timestamp]) -> Walk:
    start = time.process_time()
    try:
        forecasts, losses = method.rolling_forecasts(past, origins, horizon, refit)
    except Exception as error:
        return Walk(past, origins, np.full((len(origins), horizon), np.nan), failure=failure_reason(error))
    return Walk(past, origins, forecasts, time.process_time() - start, losses)


def _walk_together(
    method: Method, pasts: Mapping[str, Past], origins: pd.DatetimeIndex, horizon: int, refit: list[pd.Timestamp]
) -> dict[str, Walk]:
    """Empty if the series cannot be forecast together. Each is then tried alone, which shows whose fault it is."""
    start, fits = time.process_time(), list[Method]()
    made = np.full((len(pasts), len(origins), horizon, 1 + len(SCORES)), np.nan)
    try:
        for row, origin in enumerate(origins):
            steps = max(past.reach(origin, horizon) for past in pasts.values()) or 1
            cut = [past.until(origin, steps) for past in pasts.values()]
            if not fits or origin in refit:
                fits.append(method.fit_batch(SeriesBatch.of(cut, origin)[0]))
            made[:, row, :steps] = joint_forecasts(fits[-1], cut, origin, steps)
    except FootfallError as error:
        failure_reason(error)  # which raises it again if the job was told to stop
        return {}
    seconds = (time.process_time() - start) / len(pasts)
    return {
        name: Walk(past, origins, own[..., 0], seconds, fits[0].losses, quantiles=own[..., 1:])
        for (name, past), own in zip(pasts.items(), made, strict=True)
        if not np.isnan(own).all()
    }
