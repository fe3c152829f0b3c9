"""The one interface of every forecaster, for a notebook, a comparison and a run alike."""

import logging
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Literal, Self

import numpy as np
import pandas as pd
import safetensors.numpy

from footfall.distribution.prediction import Prediction
from footfall.distribution.quantiles import MIDDLE, Distribution
from footfall.errors import DataError, FootfallError, SettingsError
from footfall.history.months import YEAR, after_last
from footfall.history.past import Past
from footfall.languages import Message, cause_of
from footfall.methods.batch import SeriesBatch
from footfall.methods.intervals import MIN_RESIDUALS, as_prediction, residuals
from footfall.parallel import with_progress
from footfall.settings.forecasting import Forecasting

log = logging.getLogger(__name__)

HELD_OUT = 2 * YEAR  # figures, for the backtest behind a run's intervals; or a third of them if that is fewer
# Series that a run may have, so that it ends well within its time-out: at seconds a series, and at milliseconds.
MAX_SERIES_SLOW, MAX_SERIES_QUICK = 200, 10_000

State = dict[str, np.ndarray]


class Method(ABC):
    """Write `predict`, and `learn` if there is something to learn. Call `fit` and `forecast`.

    A run calls `fit_batch` and `predict_batch`, which take each series alone and get intervals from its backtest.
    A method that learns across series overrides them.
    """

    name = ""  # of a preset
    seed = 0
    random = False  # whether the seed matters
    pretrained = False  # whether it starts from shipped weights, and takes all series at once
    max_series = MAX_SERIES_SLOW
    device = "cpu"  # where it was trained
    state: State | None = None  # what `learn` returned
    fitted_on: dict[str, object] | None = None
    _fits: dict[str, State]  # of a batch, by each series' fingerprint
    _warned: set[str]

    def learn(self, past: Past, horizon: int) -> State:
        """All that was learned, as arrays, which is what gets saved. Training losses go under "losses"."""
        return {}

    @abstractmethod
    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        """The `horizon` values that follow this past, which may be later than the one learned from."""

    def require(self) -> None:  # noqa: B027
        """Raise a FootfallError if the method cannot run here, whatever the data."""

    def refusal(self, past: Past) -> str | None:
        """Why the method cannot take this kind of series, if it cannot."""
        return None

    def fit(self, past: Past | pd.Series, horizon: int = 1) -> Self:
        """Learn from one series.

        Args:
            past: A Series on evenly spaced times, or a `Past`, which may also hold drivers.
            horizon: The steps that it will be asked for. A direct network learns to give that many at once.

        Returns:
            A fitted copy.
        """
        self.require()
        past, fitted = self._usable(past, horizon), deepcopy(self)
        fitted.state, fitted.fitted_on = fitted.learn(past, horizon) or {}, _shape(past)
        return fitted

    def forecast(self, past: Past | pd.Series, horizon: int = 1) -> pd.Series:
        """Forecast with no refit.

        Args:
            past: The series that it was fitted on, or a later one with the same frequency and drivers.
            horizon: Steps to forecast.

        Returns:
            The forecasts, on the times that follow the past.
        """
        past = self._usable(past, horizon)
        return pd.Series(self._values(past, horizon), past.times(horizon), name=past.values.name)

    @property
    def losses(self) -> list[float]:
        """The loss at each step of training. Empty if the method has none."""
        return [float(loss) for loss in (self.state or {}).get("losses", ())]

    def rolling_forecasts(
        self, past: Past, origins: pd.DatetimeIndex, horizon: int, refit: Sequence[pd.Timestamp] = ()
    ) -> tuple[np.ndarray, list[float]]:
        """Origins x steps, fitted at the first origin and at those in `refit`; and the first fit's losses."""
        forecasts, fits = np.full((len(origins), horizon), np.nan), list[Method]()
        for row, origin in enumerate(origins):
            if not fits or origin in refit:
                fits.append(self.fit(past.until(origin), horizon))
            if steps := past.reach(origin, horizon):
                forecasts[row, :steps] = fits[-1]._values(past.until(origin, steps), steps)
        return forecasts, fits[0].losses

    def fit_batch(self, batch: SeriesBatch, settings: Forecasting | None = None) -> Self:
        """A copy that is fitted to every series of a run."""
        self.require()
        if len(batch.values) > self.max_series:
            raise SettingsError(
                f"The model {self.name!r} is fitted to each series alone, so it takes at most {self.max_series:,}, "
                f"and there are {len(batch.values):,}. Remove the setting `model` to use the default, which takes "
                "them all at once."
            )
        fitted = self.restored(safetensors.numpy.save({}))
        for past in with_progress(batch.pasts(), len(batch.values), self.name):
            fitted._fits[_fingerprint(past)] = fitted._series_fit(past)
        # The mean over the series. One that stopped early stays at its last loss.
        curves = pd.DataFrame([fit.get("losses", ()) for fit in fitted._fits.values()], dtype=float)
        fitted.state = {"losses": curves.ffill(axis=1).mean().to_numpy()}
        return fitted

    def predict_batch(self, batch: SeriesBatch, horizon: int) -> Prediction:
        """Quantiles of each series' next months. One that it was not fitted to, such as a total, is fitted now."""
        count, months = batch.values.shape
        pasts = with_progress(batch.pasts(max(horizon, YEAR)), count, self.name)
        lates = after_last(~np.isnan(batch.values)).sum(1).tolist()
        parts = (self._series_prediction(past, late, horizon) for past, late in zip(pasts, lates, strict=True))
        made = Prediction.joined(parts, list(np.arange(count)[:, None]))
        return made._replace(driven=np.c_[np.ones((count, months)), made.driven])

    def driver_response(self, batch: SeriesBatch, horizon: int) -> Callable[[np.ndarray], np.ndarray]:
        """From the batch's drivers, with other values in the months to come, to a prediction's `driven`."""
        return lambda drivers: self.predict_batch(batch._replace(drivers=drivers), horizon).driven

    def distribution(self, made: Prediction, batch: SeriesBatch) -> Distribution:
        """The prediction with its point figure, which is the method's own forecast."""
        centre = made.quantiles[..., MIDDLE].copy()
        return Distribution(made.quantiles, made.persistence, made.errors, self.seed, centre)

    def weights(self) -> bytes:
        """What `fit_batch` learned, as safetensors."""
        arrays = {f"{key}/{name}": array for key, fit in self._fits.items() for name, array in fit.items()}
        return safetensors.numpy.save({path: np.array(array, order="C") for path, array in arrays.items()})

    def restored(self, weights: bytes, losses: Sequence[float] = (), device: str = "cpu") -> Self:
        """A copy that is fitted as the one that gave these `weights`."""
        fitted = copy(self)
        fitted.state, fitted.device = {"losses": np.array(losses)}, device
        fitted._fits, fitted._warned = defaultdict(dict), set()
        for path, array in safetensors.numpy.load(weights).items():
            key, _, name = path.partition("/")
            fitted._fits[key][name] = array
        return fitted

    def _usable(self, past: Past | pd.Series, horizon: int) -> Past:
        if not isinstance(horizon, int | np.integer) or horizon < 1:
            raise SettingsError(f"The horizon is {horizon!r}. Give a whole number of steps, 1 or more.")
        past = past if isinstance(past, Past) else Past.of(past)
        if not past.values.count():
            raise DataError(Message("failure.no_figure"))
        if reason := self.refusal(past):
            raise DataError(reason)
        return past

    def _values(self, past: Past, horizon: int) -> np.ndarray:
        """The forecasts without their times, which cost more to make than many a forecast."""
        if self.state is None:
            raise SettingsError("The method has not been fitted. Forecast with what its fit() returns.")
        if _shape(past) != self.fitted_on:
            raise DataError(f"The method was fitted on {self.fitted_on}, not {_shape(past)}. Fit it again.")
        values = np.asarray(self.predict(self.state, past, horizon), float)
        if values.shape != (horizon,) or not np.isfinite(values).all():
            raise FootfallError(Message("failure.not_finite", count=horizon))
        return values if past.signed else values.clip(0)

    def _series_fit(self, past: Past) -> State:
        """One series' state and residuals; or the stand-in's, marked as replaced."""
        try:
            return self._fits.get(_fingerprint(past)) or _backtested(self._unfitted(), past)
        except Exception as error:
            return self._stand_in(error, past)

    def _series_prediction(self, past: Past, late: int, horizon: int) -> Prediction:
        fit = self._series_fit(past)
        try:
            return _predicted(STAND_IN if "replaced" in fit else self, fit, past, late, horizon)
        except Exception as error:
            return _predicted(STAND_IN, self._stand_in(error, past), past, late, horizon)

    def _stand_in(self, error: Exception, past: Past) -> State:
        if (why := failure_reason(error)) not in self._warned:
            self._warned.add(why)
            log.warning("seasonal-naive stands in for %s on one series or more. %s", self.name, why)
        return _backtested(STAND_IN, past) | {"replaced": np.array(True)}

    def _unfitted(self) -> Self:
        """A copy without the other series' fits, which `fit` would copy again."""
        bare = copy(self)
        bare._fits = {}
        return bare


@dataclass
class Naive(Method):
    """The baselines, which repeat the last figure, season or week. One stands in where another method fails."""

    repeats: Literal["step", "season", "week"]

    max_series = MAX_SERIES_QUICK

    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        latest = past.cycles(1 if self.repeats == "step" else past.week if self.repeats == "week" else past.season)[-1]
        values = past.values.to_numpy()
        return np.resize(np.where(np.isnan(latest), values[~np.isnan(values)][-1], latest), horizon)


STAND_IN = Naive("season")


def failure_reason(error: Exception) -> str:
    """A failure in one line. A method may be anyone's code, so it may raise anything."""
    if isinstance(error.__cause__, SystemExit):  # training that was told to stop is no fault of a series
        raise error
    return cause_of(error) if isinstance(error, FootfallError) else f"{type(error).__name__}: {error}".splitlines()[0]


def require_enough(enough: bool, steps: int) -> None:
    if not enough:
        raise DataError(Message("failure.too_short", count=steps))


def _shape(past: Past) -> dict[str, object]:
    names = {kind: [str(name) for name in getattr(past, kind).columns] for kind in ("known", "observed")}
    return {"frequency": past.values.index.freqstr, **names}


def _fingerprint(past: Past) -> str:
    """Of the figures that a fit learns from."""
    table = np.c_[past.values, past.known[: len(past.values)]]
    return sha256(f"{past.values.index[0]:%Y-%m}".encode() + np.nan_to_num(table, nan=-1).tobytes()).hexdigest()[:24]


def _backtested(method: Method, past: Past) -> State:
    """The state fitted on a whole monthly series, and the residuals of a backtest on its latest months."""
    state, known = method.fit(past, YEAR).state or {}, np.flatnonzero(past.values.notna())
    if len(known) < 3 * MIN_RESIDUALS:
        return state | {"residuals": np.empty((0, YEAR))}
    for held in (min(len(known) // 3, HELD_OUT), MIN_RESIDUALS):  # a long window may leave little to hold out
        origins = past.values.index[known[-held] - 1 : -1]
        try:
            forecasts, _ = method.rolling_forecasts(past, origins, YEAR)
            return state | {"residuals": residuals(forecasts, past.following(origins, YEAR), signed=False)}
        except Exception as error:
            why = failure_reason(error)
    raise DataError(f"In its backtest, with {MIN_RESIDUALS} figures held out: {why}")


def _predicted(method: Method, fit: State, past: Past, late: int, horizon: int) -> Prediction:
    """The drivers' effect is the forecast over what it would be if their last year were repeated."""
    fitted, steps = copy(method), late + max(horizon, YEAR)
    fitted.state, fitted.fitted_on = fit, _shape(past)
    forecast, driven = fitted._values(past, steps), np.ones(horizon)
    if past.known.size:
        known, seen = past.known.copy(), len(past.values) + late
        known.iloc[seen:] = np.resize(known.iloc[max(seen - YEAR, 0) : seen], known.iloc[seen:].shape)
        asked, usual = forecast[late:][:horizon], fitted._values(replace(past, known=known), steps)[late:][:horizon]
        np.divide(asked, usual, out=driven, where=(asked > 0) & (usual > 0))
    made = as_prediction(past, forecast, fit["residuals"], late, horizon)
    made.quantiles[0, -horizon:] /= driven[:, None]
    return made._replace(driven=driven[None], replaced=np.array(["replaced" in fit]))
