"""Arithmetic on tables of series by month."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, Floats


def block(table: pd.DataFrame, names: Sequence[str], months: pd.DatetimeIndex) -> Floats:
    """The given rows and columns of a table as an array, with NaN for any that the table lacks."""
    return np.array(table.reindex(index=names, columns=months), dtype=float)


def repeated_year(year: Floats, count: int) -> Floats:
    """The twelve months before an event, repeated over the months from its start."""
    return year[:, np.arange(count) % YEAR]


def where_both_known(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Two arrays, each with NaN wherever either has one."""
    unknown = np.isnan(one + other)
    return np.where(unknown, np.nan, one), np.where(unknown, np.nan, other)


def share(part: Floats, whole: Floats, least: Floats | float = 0.0) -> Floats:
    """`part` as a percentage of `whole`; NaN unless `whole` is above `least`."""
    return 100 * part / np.where(whole > least, whole, np.nan)
