"""Measures of forecast accuracy, for backtests and for the track record. A missing figure counts in none.

The definitions are those of Hyndman and Koehler (2006), "Another look at measures of forecast accuracy".
"""

import numpy as np
import pandas as pd

METRICS = ["rmse", "mae", "mape", "mean_error", "mase", "coverage"]


def nanmean(values: np.ndarray) -> float:
    """As NumPy's, but with no warning where every value is missing."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else np.nan


def mase_scale(past: np.ndarray, season: int) -> float:
    """The in-sample error of the seasonal naive forecast, or of the naive one where that is zero or unknown."""
    changes = (nanmean(np.abs(past[lag:] - past[:-lag])) for lag in (season, 1))
    return next((change for change in changes if change > 0), np.nan)


def percentage_errors(actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Forecast less actual, in per cent of the actual figure. A zero has none."""
    return np.asarray(100 * (forecast - actual) / np.where(actual == 0, np.nan, np.abs(actual)))


def coverage(actual: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """The per cent of actual figures inside their intervals."""
    return 100 * nanmean(np.where(np.isnan(actual + low + high), np.nan, (low <= actual) & (actual <= high)))


def median_wape(actual: pd.Series, forecast: pd.Series, series: pd.Series) -> float:
    """The median over series of the weighted absolute percentage error: summed errors in per cent of summed figures."""
    sums = pd.DataFrame({"error": (forecast - actual).abs(), "actual": actual}).groupby(series).sum()
    return float(100 * (sums.error / sums.actual.where(sums.actual > 0)).median())


def scores(actual: np.ndarray, bounded: np.ndarray, scales: np.ndarray) -> dict[str, float]:
    """Each of METRICS, for (forecast, low, high) x series x any other axes, and each series' `mase_scale`.

    Every series counts alike in MASE, and every forecast alike in the others.
    """
    forecast, low, high = bounded
    errors = forecast - actual
    return {
        "rmse": nanmean(errors**2) ** 0.5,
        "mae": nanmean(np.abs(errors)),
        "mape": nanmean(np.abs(percentage_errors(actual, forecast))),
        "mean_error": nanmean(errors),
        "mase": nanmean(np.array([nanmean(np.abs(own)) for own in errors]) / scales),
        "coverage": coverage(actual, low, high),
    }
