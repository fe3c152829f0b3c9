"""A named method as the monthly run's model: fitted to each series alone, with intervals from its backtest."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np
import pandas as pd
import safetensors.numpy
from scipy.special import ndtr

from footfall.distribution.prediction import Prediction
from footfall.distribution.quantiles import MIDDLE, SCORES
from footfall.errors import DataError, SettingsError
from footfall.history.panel import RECENT
from footfall.history.past import Past
from footfall.methods.backtest import reason, walk
from footfall.methods.intervals import MIN_RESIDUALS, bounds_around, half_widths, residuals
from footfall.methods.method import Method, State
from footfall.methods.presets import make
from footfall.methods.progress import with_progress
from footfall.methods.saving import _rebuilt, arrays
from footfall.settings.forecasting import Forecasting

log = logging.getLogger(__name__)

STAND_IN = "seasonal-naive"
HELD = 24  # figures that the backtest holds out, or a third of them if that is fewer
YEAR = 12
MEMORY = 60  # months of errors from which series' correlation is taken
UNTESTED = 0.5  # the spread, in logs, of a series too short for any backtest
SHARD = 128
QUICK = ("naive", "seasonal-naive", "weekly-naive", "linear", "ridge")  # milliseconds a series, and not seconds
MOST, MOST_IF_QUICK = 200, 10_000  # series: a run that also costs an event must end well within its time-out


@dataclass(frozen=True)
class Fit:
    method: Method
    errors: np.ndarray  # origins x steps, a month apart, up to the last figure

    @classmethod
    def of(cls, method: Method, past: Past) -> "Fit":
        fitted, known = method.fit(past, YEAR), np.flatnonzero(past.values.notna())
        if len(known) < 3 * MIN_RESIDUALS:
            return cls(fitted, np.empty((0, YEAR)))
        for held in (min(len(known) // 3, HELD), MIN_RESIDUALS):  # a long window may leave little to hold out
            ((_, walked),) = walk(method, {"": past}, past.values.index[known[-held] - 1 : -1], YEAR)
            if not walked.failure:
                return cls(fitted, residuals(walked.forecasts, walked.actuals, signed=False))
        raise DataError(f"In its backtest, with {MIN_RESIDUALS} figures held out: {walked.failure}")

    def predict(self, past: Past, late: int, horizon: int, asked: str) -> Prediction:
        """One series, whose last figure is `late` months old, and for which the method `asked` was chosen."""
        forecast, patched = self.method.steps(past, late + max(horizon, YEAR)), np.nan_to_num(past.patched(YEAR))
        centre = np.r_[np.zeros(RECENT), patched, forecast[: late + horizon]][-RECENT - horizon :]
        ahead = (np.arange(-RECENT, horizon) + late).clip(0)
        if len(self.errors):
            quantiles = bounds_around(
                centre, half_widths(self.errors, ndtr(SCORES), late + horizon)[ahead], signed=False
            )
        else:
            quantiles = centre[:, None] * np.exp(UNTESTED * SCORES)
        quantiles[:, MIDDLE] = centre
        scores = self.errors / np.sqrt(_mean(self.errors**2) + 1e-300)
        year = forecast[late : late + YEAR] + 0.01 * forecast.mean() + 1e-300
        return Prediction(
            quantiles[None],
            persistence=np.full((1, len(centre)), _lasting(scores)),
            errors=np.r_[np.zeros(MEMORY), np.nan_to_num(scores[:, 0]), np.zeros(late)][None, -MEMORY:],
            level=patched[None, -YEAR:].mean(1, keepdims=True),
            shock=np.zeros((1, 1)),
            season=np.resize(np.log(year / year.mean()), (1, horizon)),
            holidays=np.zeros((1, horizon)),
            replaced=np.array([self.method.name != asked]),
        )


def _mean(table: np.ndarray) -> np.ndarray:
    """Of each column's known values; 0 where it has none."""
    return np.asarray(np.nansum(table, 0) / (~np.isnan(table)).sum(0).clip(1))


def _lasting(scores: np.ndarray) -> float:
    """The share of an error that lasts, from how alike one forecast's errors were. With few, it is taken as a half."""
    counts = (~np.isnan(scores)).sum(1)
    alike = (np.nansum(scores, 1) ** 2 - np.nansum(scores**2, 1)).sum() / max((counts * (counts - 1)).sum(), 1)
    return float(np.clip((alike * len(scores) + 0.5 * YEAR) / (len(scores) + YEAR), 0, 1))


@dataclass(frozen=True)
class Chosen:
    """A fit belongs to the figures that it learned from. Other figures, such as a group's sums, get their own."""

    method: Method
    fits: dict[str, Fit]
    told: set[str] = field(default_factory=set)  # reasons for failures
    device = "cpu"

    @property
    def losses(self) -> list[float]:
        """The mean over the series. One that stopped early stays at its last loss."""
        curves = pd.DataFrame([fit.method.losses for _, fit in sorted(self.fits.items())])
        return [float(loss) for loss in curves.ffill(axis=1).mean()]

    def weights(self) -> bytes:
        parts = {key: arrays(fit.method) | {"errors": fit.errors} for key, fit in self.fits.items()}
        return safetensors.numpy.save({f"{key}/{name}": a for key, part in parts.items() for name, a in part.items()})

    def shards(self, values: np.ndarray) -> list[np.ndarray]:
        return np.array_split(np.arange(len(values)), -(-len(values) // SHARD))

    def predict(self, values: np.ndarray, first: int, horizon: int) -> Prediction:
        parts = (self._predict(row, first, horizon) for row in with_progress(values, len(values), self.method.name))
        return Prediction.joined(parts, list(np.arange(len(values))[:, None]))

    def fit(self, row: np.ndarray, first: int) -> Fit:
        try:
            return self.fits.get(_key(row, first)) or Fit.of(self.method, _past(row, first))
        except Exception as error:
            return self._stand_in(error, _past(row, first))

    def _predict(self, row: np.ndarray, first: int, horizon: int) -> Prediction:
        fit, past, late = self.fit(row, first), _past(row, first), int(np.isnan(row[::-1]).argmin())
        try:
            return fit.predict(past, late, horizon, self.method.name)
        except Exception as error:
            return self._stand_in(error, past).predict(past, late, horizon, self.method.name)

    def _stand_in(self, error: Exception, past: Past) -> Fit:
        if (why := reason(error)) not in self.told:
            self.told.add(why)
            log.warning("%s stands in for %s on one series or more. %s", STAND_IN, self.method.name, why)
        return Fit.of(make(STAND_IN), past)


def _past(row: np.ndarray, first: int) -> Past:
    """From the first figure to the last."""
    start, end = np.flatnonzero(~np.isnan(row))[[0, -1]]
    months = pd.date_range(np.datetime64(int(first + start), "M"), periods=end - start + 1, freq="MS")
    return Past.of(pd.Series(row[start : end + 1], months))


def _key(row: np.ndarray, first: int) -> str:
    return sha256(b"%d " % first + np.nan_to_num(row, nan=-1).tobytes()).hexdigest()[:24]


def retrained(values: np.ndarray, first: int, settings: Forecasting) -> Chosen:
    model = Chosen(make(settings.model, settings.seed), {})
    model.method.require()
    if len(values) > (most := MOST_IF_QUICK if settings.model in QUICK else MOST):
        raise SettingsError(
            f"The model {settings.model!r} is fitted to each series alone, so it takes at most {most:,}, and there "
            f"are {len(values):,}. Remove the setting `model` to use the default, which takes them all at once."
        )
    for row in with_progress(values, len(values), settings.model):
        model.fits[_key(row, first)] = model.fit(row, first)
    return model


def restore(weights: bytes, settings: Forecasting) -> Chosen:
    parts: dict[str, State] = defaultdict(dict)
    for path, array in sorted(safetensors.numpy.load(weights).items()):
        key, _, name = path.partition("/")
        parts[key][name] = array
    fits = {key: Fit(errors=part.pop("errors"), method=_rebuilt(part)) for key, part in parts.items()}
    return Chosen(make(settings.model, settings.seed), fits)
