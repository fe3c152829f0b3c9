"""How much known drivers move each series: forward selection in a regression on prewhitened logarithms."""

import numpy as np
import pandas as pd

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
    given, past = batch.drivers.copy(), batch.values.shape[1]
    if not len(given):
        return np.ones((len(batch.values), 1))
    # An amount acts in proportion: twice the flights, so many per cent more visitors. A switch or a balance does not.
    before = pd.DataFrame(given[:, :past].T)
    amounts = ((before.min() >= 0) & (before.quantile(1 / 3) > 0)).to_numpy()
    given[amounts] = np.log(given[amounts].clip(0) / before.mean().to_numpy()[amounts, None] + 0.003)
    filled = pd.DataFrame(given[:, :past].T).interpolate().bfill().fillna(0).to_numpy().T
    moves = np.c_[filled, given[:, past:]] - filled[:, -YEAR:].mean(1, keepdims=True)
    logs = np.zeros((len(batch.values), given.shape[1]))
    for row, (values, own) in enumerate(zip(batch.values, batch.driver_rows(), strict=True)):
        if own:
            logs[row] = _coefficients(np.log(np.where(values > 0, values, np.nan)), given[own, :past]) @ moves[own]
    return np.asarray(np.exp(logs.clip(-7, 7)))
