"""Drivers: things that the user knows ahead, such as flights or prices, and how much each one moves a series."""

import logging

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.forecasting.context import Context
from footfall.history import COLUMNS, NIXTLA, shaped
from footfall.history.table import spread

log = logging.getLogger(__name__)

PROOF = 3.0  # standard errors that a driver's effect must reach before it is used
FEWEST = 24  # months shared with the series
JOINED = " / "  # in a file, "China / flights" drives the series China alone


def _owned(drivers: pd.DataFrame, series: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """The drivers as a history, and the series that each one drives: "" for all."""
    if not isinstance(drivers, pd.DataFrame):
        raise DataError("Give drivers as a pandas DataFrame, with `month` and a column for each driver.")
    drivers = drivers.rename(columns=NIXTLA)
    if "month" in drivers and set(drivers) - set(COLUMNS):
        keys = [key for key in ("series", "month") if key in drivers]
        long = drivers.melt(keys, var_name="_driver", value_name="_value")
        owner = long.series.astype(str) if "series" in keys else ""
        name = (owner + JOINED + long._driver.astype(str)).str.removeprefix(JOINED)
        table = shaped(pd.DataFrame({"series": name, "month": long.month, "value": long._value, "owner": owner}))
    else:
        table = shaped(drivers)
        parts = table.series.str.rpartition(JOINED)
        repeated = table.series.groupby(parts[2]).transform("nunique") > 1  # unlike "EUR / USD"
        table["owner"] = parts[0].where(repeated | parts[0].isin(series), "")
    table = table.dropna(subset="value").drop_duplicates(COLUMNS)
    if (bad := table[np.isinf(table.value) | table.duplicated(["series", "month"])]).size:
        name, month = bad.series.iloc[0], bad.month.iloc[0]
        raise DataError(f"The driver {name!r} is infinite or given twice in {month:%Y-%m}. Correct that figure.")
    owners = table.groupby("series").owner.first()
    if len(idle := owners[~owners.isin(["", *series])]):
        log.warning("The driver %r is not used: no series called %r is forecast.", idle.index[0], idle.iloc[0])
    return table, owners.drop(idle.index)


def _surprises(values: np.ndarray) -> np.ndarray:
    """What a row's own trend and seasons do not explain, so that two series that merely share those are unrelated."""
    from scipy.signal import lfilter

    change = np.diff(values[:, 12:] - values[:, :-12])
    smoothed = lfilter([1], np.convolve([1, -0.5], [1, *[0] * 11, -0.6]), np.nan_to_num(change))
    return np.where(np.isnan(change), np.nan, smoothed)


def _strengths(logs: np.ndarray, drivers: np.ndarray) -> np.ndarray:
    """Take the most telling driver, then the next while it adds something: flights and seats count once."""
    both = _surprises(np.vstack([logs, np.where(np.isnan(logs), np.nan, drivers)]))
    both = both[:, ~np.isnan(both[0])]
    target, inputs = both[0], np.nan_to_num(both[1:])
    sizes = np.linalg.norm(inputs, axis=1)
    usable = (~np.isnan(both[1:])).sum(1) >= FEWEST - 13
    usable &= sizes > 1e-9 * np.abs(np.nan_to_num(drivers)).max(1)
    strengths, left = np.zeros(len(drivers)), target
    chosen: list[int] = []
    while usable.any() and len(chosen) < len(target) // 4:
        chosen.append(np.flatnonzero(usable)[(np.abs(inputs[usable] @ left) / sizes[usable]).argmax()])
        usable[chosen[-1]] = False
        scaled = inputs[chosen].T / sizes[chosen]
        weights = np.linalg.lstsq(scaled, target)[0]
        rest = target - scaled @ weights
        if left @ left - rest @ rest <= PROOF**2 * (rest @ rest / (len(target) - len(chosen)) + 1e-12):
            break
        strengths[chosen], left = weights / sizes[chosen], rest
    return strengths


def effects(context: Context, drivers: pd.DataFrame | None, horizon: int) -> np.ndarray:
    """Series x months, past and to come: the factor by which the drivers move each from its last year's average."""
    past = len(context.months)
    logs = np.zeros((len(context.names), past + horizon))
    if drivers is None:
        return np.exp(logs)
    table, owners = _owned(drivers, context.names)
    months = pd.date_range(context.months[0], periods=past + horizon, freq="MS", unit="us")
    given = spread(table, owners.index, months)
    for name, missing in zip(owners.index, np.isnan(given[:, past:]), strict=True):
        if missing.any():
            raise DataError(
                f"The driver {name!r} has no value for {months[past:][missing][0]:%Y-%m}. "
                f"Give every driver a value for each month up to {months[-1]:%Y-%m}."
            )
    # An amount acts in proportion: twice the flights, so many per cent more visitors. A switch or a balance does not.
    before = pd.DataFrame(given[:, :past].T)
    amounts = ((before.min() >= 0) & (before.quantile(1 / 3) > 0)).to_numpy()
    given[amounts] = np.log(given[amounts].clip(0) / before.mean().to_numpy()[amounts, None] + 0.003)
    filled = pd.DataFrame(given[:, :past].T).interpolate().bfill().fillna(0).to_numpy().T
    moves = np.c_[filled, given[:, past:]] - filled[:, -12:].mean(1, keepdims=True)
    places = owners.groupby(owners).indices
    for row, (name, values) in enumerate(zip(context.names, context.values, strict=True)):
        if own := [*places.get("", []), *places.get(name, [])]:
            logs[row] = _strengths(np.log(np.where(values > 0, values, np.nan)), given[own, :past]) @ moves[own]
    return np.asarray(np.exp(logs.clip(-7, 7)))
