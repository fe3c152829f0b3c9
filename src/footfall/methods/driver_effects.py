"""How much known drivers move each series: forward selection in a regression on prewhitened logarithms."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from footfall.history.months import YEAR, Floats
from footfall.methods.batch import SeriesBatch

MIN_T = 3.0  # standard errors that a driver's effect must reach before it is used
MIN_MONTHS = 2 * YEAR  # shared with the series


def _prewhitened(values: np.ndarray) -> np.ndarray:
    """Residuals of Box and Jenkins' airline model, so that rows that only share trend and season are unrelated."""
    from scipy.signal import lfilter

    change = np.diff(values[:, YEAR:] - values[:, :-YEAR])
    smoothed = lfilter([1], np.convolve([1, -0.5], [1, *[0] * (YEAR - 1), -0.6]), np.nan_to_num(change))
    return np.where(np.isnan(change), np.nan, smoothed)


def _coefficients(logs: np.ndarray, drivers: np.ndarray) -> np.ndarray:
    """Take the most telling driver, then the next while it adds something: flights and seats count once."""
    both = _prewhitened(np.vstack([logs, np.where(np.isnan(logs), np.nan, drivers)]))
    both = both[:, ~np.isnan(both[0])]
    target, inputs = both[0], np.nan_to_num(both[1:])
    sizes = np.linalg.norm(inputs, axis=1)
    usable = (~np.isnan(both[1:])).sum(1) >= MIN_MONTHS - YEAR - 1
    usable &= sizes > 1e-9 * np.abs(np.nan_to_num(drivers)).max(1)
    strengths, left = np.zeros(len(drivers)), target
    chosen: list[int] = []
    while usable.any() and len(chosen) < len(target) // 4:
        chosen.append(np.flatnonzero(usable)[(np.abs(inputs[usable] @ left) / sizes[usable]).argmax()])
        usable[chosen[-1]] = False
        scaled = inputs[chosen].T / sizes[chosen]
        weights = np.linalg.lstsq(scaled, target)[0]
        rest = target - scaled @ weights
        if left @ left - rest @ rest <= MIN_T**2 * (rest @ rest / (len(target) - len(chosen)) + 1e-12):
            break
        strengths[chosen], left = weights / sizes[chosen], rest
    return strengths


def driver_effects(batch: SeriesBatch) -> Floats:
    """Series x months, past and to come: the factor by which the drivers move each from its last year's average."""
    return driver_response(batch)(batch.drivers) if len(batch.drivers) else np.ones((len(batch.values), 1))


def driver_response(batch: SeriesBatch) -> Callable[[Floats], Floats]:
    """Those factors as a function of the drivers, whose values in the months to come may be other than the batch's."""
    past = batch.values.shape[1]
    # An amount acts in proportion: twice the flights, so many per cent more visitors. A switch or a balance does not.
    before = pd.DataFrame(batch.drivers[:, :past].T)
    amounts = ((before.min() >= 0) & (before.quantile(1 / 3) > 0)).to_numpy()

    def transformed(drivers: Floats) -> Floats:
        given = drivers.copy()
        given[amounts] = np.log(given[amounts].clip(0) / before.mean().to_numpy()[amounts, None] + 0.003)
        return given

    given, rows = transformed(batch.drivers)[:, :past], batch.driver_rows()
    filled = pd.DataFrame(given.T).interpolate().bfill().fillna(0).to_numpy().T
    logs = np.log(np.where(batch.values > 0, batch.values, np.nan))
    found = np.concatenate(
        [_coefficients(own, given[used]) for own, used in zip(logs, rows, strict=True) if used] or [np.empty(0)]
    )
    places = np.array([row for used in rows for row in used], int), np.cumsum([0, *map(len, rows)])
    strengths = csr_array((found, *places), (len(rows), len(given)))

    def effects(drivers: Floats) -> Floats:
        moves = np.c_[filled, transformed(drivers)[:, past:]] - filled[:, -YEAR:].mean(1, keepdims=True)
        return np.asarray(np.exp((strengths @ moves).clip(-7, 7)))

    return effects
