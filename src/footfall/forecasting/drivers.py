"""Drivers: things that the user knows ahead, such as flights or prices."""

import logging

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.forecasting.context import Context
from footfall.history import COLUMNS, NIXTLA, shaped
from footfall.history.months import YEAR, month_range
from footfall.history.table import spread
from footfall.history.totals import JOIN
from footfall.methods.batch import SeriesBatch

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
    batch = SeriesBatch(context.values, context.first)
    if drivers is None:
        return batch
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
    return batch.driven_by(given, pd.Index(context.names).get_indexer(owners))  # "" is not found, so it is SHARED
