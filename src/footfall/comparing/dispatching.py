"""What to bring to each site, or take away, so that its stock meets its forecast demand."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from footfall.comparing import Comparison
from footfall.errors import DataError
from footfall.reading.delivery import listed
from footfall.reading.limits import MAX_VALUE

BySite: TypeAlias = pd.Series | Mapping[Any, float] | float


def dispatch(demand: Comparison | pd.DataFrame | BySite, stock: BySite, capacity: BySite | None = None) -> pd.DataFrame:
    """Work out what to bring to each site, or take away, so that its stock meets its demand.

    Args:
        demand: A figure by site; a table with the columns series and forecast, which is added up by site; or a
            comparison, whose best method's forecast is.
        stock: What each site holds: one number, or a dict or a Series by site.
        capacity: The most that each can hold, in the same forms. Without it, there is no limit.

    Returns:
        A row a site, with `move`, the whole units to bring (below zero, to take away), and the demand still `unmet`.
    """
    if isinstance(demand, Comparison):
        demand = demand.forecast[demand.forecast.method == demand.best]
    if isinstance(demand, pd.DataFrame):
        demand = _totals(demand)
    wanted = _by_site(demand, "demand", pd.Index([]))
    if not wanted.count():
        raise DataError("There is no demand to meet. Give a forecast past the end of the data, or a figure by site.")
    held = _by_site(stock, "stock", wanted.index)
    sites = wanted.index.union(held.index, sort=False)
    room = _by_site(np.inf if capacity is None else capacity, "capacity", sites)
    table = pd.DataFrame({"demand": wanted.clip(lower=0), "stock": held, "capacity": room}).reindex(sites)
    for column, allowed in (("stock", np.isfinite(table.stock)), ("capacity", True)):
        if (wrong := ~((table[column] >= 0) & allowed)).any():
            raise DataError(f"Give the {column} of {listed(map(repr, sites[wrong]))}, as a number that is 0 or more.")
    # Demand is rounded up and room down. A site with no forecast keeps what it has.
    short, free = ((side - table.stock).round(6) for side in (table.demand.fillna(table.stock), table.capacity))
    move = np.minimum(np.ceil(short), np.floor(free)).clip(lower=-np.floor(table.stock))
    if (wrong := move.abs() > MAX_VALUE).any():
        raise DataError(f"The demand or stock of {listed(map(repr, sites[wrong]))} is too large to move. Correct it.")
    table = table.assign(move=move.astype(int), unmet=(table.demand - table.stock - move).round(6).clip(lower=0))
    return table.replace(np.inf, np.nan).rename_axis("series").reset_index()


def _totals(forecast: pd.DataFrame) -> pd.Series:
    if not {"series", "forecast"} <= set(forecast):
        raise DataError("The forecast needs the columns series and forecast. Rename them, or give a figure by site.")
    if not pd.api.types.is_numeric_dtype(forecast.forecast):
        raise DataError("The column forecast holds text. Make numbers of it with pandas.to_numeric.")
    for column in ("method", "seed", "origin"):
        if column in forecast and forecast[column].nunique() > 1:
            raise DataError(f"The table holds the forecasts of more than one {column}. Choose the rows of one.")
    return forecast.groupby("series", sort=False).forecast.sum(skipna=False)


def _by_site(figures: BySite, what: str, sites: pd.Index) -> pd.Series:
    """Sites are matched by how they are written, as one file's 2 is another's "2"."""
    try:
        column = pd.Series(figures, sites if isinstance(figures, Real) else None, float).rename(str)
    except (TypeError, ValueError):
        raise DataError(f"Give the {what} as numbers by site: a dict, or a Series with sites as its index.") from None
    if column.index.has_duplicates:
        raise DataError(f"The {what} of {column.index[column.index.duplicated()][0]!r} is given twice. Remove one.")
    return column
