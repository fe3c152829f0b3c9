"""Drivers: things that the user knows ahead, such as flights or prices, and how much each one moves a series."""

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.forecasting.panel import Panel, spread
from footfall.history import NIXTLA, shaped

PROOF = 3.0  # standard errors that a driver's effect must reach before it is used
FEWEST = 24  # months shared with the series
JOINED = " / "  # "China / flights" drives the series China alone


def _as_history(drivers: pd.DataFrame) -> pd.DataFrame:
    drivers = drivers.rename(columns=NIXTLA)
    if "month" in drivers and "value" not in drivers:
        keys = [key for key in ("series", "month") if key in drivers]
        drivers = drivers.melt(keys, var_name="driver")
        own = drivers.series.astype(str) + JOINED if "series" in keys else ""
        drivers = drivers.assign(series=own + drivers.driver.astype(str))
    table = shaped(drivers).dropna(subset="value").drop_duplicates(["series", "month", "value"])
    if (bad := table[np.isinf(table.value) | table.duplicated(["series", "month"])]).size:
        name, month = bad.series.iloc[0], bad.month.iloc[0]
        raise DataError(f"The driver {name!r} is infinite or given twice in {month:%Y-%m}. Correct that figure.")
    return table


def _surprises(values: np.ndarray) -> np.ndarray:
    """What a row's own trend and seasons do not explain, so that two series that merely share those are unrelated."""
    from scipy.signal import lfilter

    change = np.diff(values[:, 12:] - values[:, :-12])
    smoothed = lfilter([1], np.convolve([1, -0.5], [1, *[0] * 11, -0.6]), np.nan_to_num(change))
    return np.where(np.isnan(change), np.nan, smoothed)


def _strengths(logs: np.ndarray, drivers: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import ARDRegression

    both = _surprises(np.vstack([logs, np.where(np.isnan(logs), np.nan, drivers)]))
    both = both[:, ~np.isnan(both).any(0)]
    if both.shape[1] < FEWEST - 13 or both[0].std() < 1e-9:
        return np.zeros(len(drivers))
    sizes = both.std(1) + 1e-6 * np.r_[0, drivers.std(1) + 1e-9]
    fit = ARDRegression(fit_intercept=False).fit((both[1:].T / sizes[1:]), both[0] / sizes[0])
    errors = np.full(len(drivers), np.inf)
    errors[fit.lambda_ < fit.threshold_lambda] = np.sqrt(np.diag(fit.sigma_))
    return np.where(np.abs(fit.coef_) > PROOF * errors, fit.coef_ * sizes[0] / sizes[1:], 0)


def effects(panel: Panel, drivers: pd.DataFrame | None, horizon: int) -> np.ndarray:
    """Series x months, past and to come: the factor by which the drivers move each from its last year's average."""
    past = len(panel.months)
    logs = np.zeros((len(panel.names), past + horizon))
    if drivers is None:
        return np.exp(logs)
    table = _as_history(drivers)
    months = pd.date_range(panel.months[0], periods=past + horizon, freq="MS", unit="us")
    names = table.series.unique().tolist()
    given = spread(table, names, months)
    for name, missing in zip(names, np.isnan(given[:, past:]), strict=True):
        if missing.any():
            raise DataError(
                f"The driver {name!r} has no value for {months[past:][missing][0]:%Y-%m}. "
                f"Give every driver a value for each month up to {months[-1]:%Y-%m}."
            )
    begun = (~np.isnan(given)).cumsum(1) > 0
    given = pd.DataFrame(given.T).interpolate().bfill().to_numpy().T
    # A driver that has always been positive acts in proportion: twice the flights, so many per cent more visitors.
    least = given[:, :past].min(1, keepdims=True)
    given = np.where(least > 0, np.log(np.maximum(given, np.abs(least) / 100 + 1e-300)), given)
    given = given - given[:, past - 12 : past].mean(1, keepdims=True)
    owners = pd.Series([name.rpartition(JOINED)[0] for name in names]).pipe(lambda s: s.groupby(s).indices)
    for row, (name, values) in enumerate(zip(panel.names, panel.values, strict=True)):
        if own := [*owners.get("", []), *owners.get(name, [])]:
            usable = (values > 0) & begun[own, :past].all(0)
            logs[row] = _strengths(np.log(np.where(usable, values, np.nan)), given[own, :past]) @ given[own]
    return np.asarray(np.exp(logs.clip(-7, 7)))
