"""Drivers: things that the user knows ahead, such as flights or prices."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from footfall.errors import DataError, SettingsError
from footfall.forecasting.context import Context
from footfall.history import COLUMNS, NIXTLA, shaped
from footfall.history.months import YEAR, Flags, Floats, month_range
from footfall.history.table import spread
from footfall.history.totals import JOIN
from footfall.methods import Method
from footfall.methods.batch import SeriesBatch
from footfall.settings.forecasting import Change

log = logging.getLogger(__name__)


def _owned(drivers: pd.DataFrame, series: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """The drivers as a history, and the series that each one drives: "" for all, "China" for "China / flights"."""
    if not isinstance(drivers, pd.DataFrame):
        raise DataError("Give drivers as a pandas DataFrame, with `month` and a column for each driver.")
    drivers = drivers.rename(columns=NIXTLA)
    if "month" in drivers and set(drivers) - set(COLUMNS):
        keys = [key for key in ("series", "month") if key in drivers]
        long = drivers.melt(keys, var_name="_driver", value_name="_value")
        owner = long.series.astype(str) if "series" in keys else ""
        name = (owner + JOIN + long._driver.astype(str)).str.removeprefix(JOIN)
        table = shaped(pd.DataFrame({"series": name, "month": long.month, "value": long._value, "owner": owner}))
    else:
        table = shaped(drivers)
        parts = table.series.str.rpartition(JOIN)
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


def with_drivers(context: Context, drivers: pd.DataFrame | None, horizon: int) -> SeriesBatch:
    """What a model is given: the context's series, and their drivers up to the end of the horizon."""
    return named_drivers(context, drivers, horizon)[1]


def named_drivers(context: Context, drivers: pd.DataFrame | None, horizon: int) -> tuple[list[str], SeriesBatch]:
    """The names of the drivers that are used, and the batch that `with_drivers` gives."""
    batch = SeriesBatch(context.values, context.first)
    if drivers is None:
        return [], batch
    table, owners = _owned(drivers, context.names)
    months = month_range(context.months[0], len(context.months) + horizon)
    given = pd.DataFrame(spread(table, owners.index, months), owners.index, months)
    past, coming = given.iloc[:, : len(context.months)], given.iloc[:, len(context.months) :]
    unproven = (past.count(axis=1) < YEAR) | (past.nunique(axis=1) < 2)
    for name in given.index[unproven & coming.ne(past.max(axis=1), axis=0).any(axis=1)][:1]:
        log.warning(
            "The driver %r has no history from which to learn its effect, so it changes nothing. "
            "Try the effect that you expect as a scenario: footfall.outlook(history).under(changes).",
            name,
        )
    rows = pd.Index(context.names).get_indexer(owners)  # "" is not found, so it is SHARED
    return owners.index.tolist(), batch.driven_by(given, rows)


def drivers_called(name: str, names: Sequence[str]) -> list[int]:
    """The places of a driver among all: "flights" is also "China / flights"."""
    if places := [place for place, own in enumerate(names) if own == name or own.endswith(JOIN + name)]:
        return places
    remedy = f"Choose from {', '.join(map(repr, names[:5]))}" if names else "Give its figures under `drivers`"
    raise SettingsError(f"There is no driver called {name!r}. {remedy}.")


@dataclass(frozen=True)
class DriverResponse:
    """How a forecast moves when its drivers take other values."""

    names: list[str]
    batch: SeriesBatch
    model: Method
    driven: Floats  # series x months to come: the drivers' factor at the values given

    def factors(self, change: Change, months: Flags) -> Floats:
        """Series x months to come: what the change multiplies the forecast by. `months` flags those that it is in."""
        values, horizon = self.batch.drivers.copy(), len(months)
        cells = np.ix_(np.array(drivers_called(str(change.driver), self.names)), np.flatnonzero(months) - horizon)
        moved = values[cells] * (1 if change.factor is None else change.factor) + (change.add or 0)
        values[cells] = moved if change.value is None else change.value
        if np.array_equal(values, self.batch.drivers, equal_nan=True):
            return np.ones_like(self.driven)
        factors = self._response(values)[:, -horizon:] / self.driven
        if np.allclose(factors, 1):
            log.warning(
                "The history shows no clear effect of the driver %r, so other values for it change nothing. "
                "Give the effect that you expect as a factor on the series.",
                change.driver,
            )
        return np.asarray(factors)

    @cached_property
    def _response(self) -> Callable[[Floats], Floats]:
        return self.model.driver_response(self.batch, self.driven.shape[1])
