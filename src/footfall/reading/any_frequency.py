"""A file or a DataFrame of any frequency, as a table with a column of times or as a `Past` for each series."""

from os import PathLike
from typing import Any

import pandas as pd

from footfall.errors import DataError
from footfall.history.past import Past
from footfall.history.totals import JOIN
from footfall.reading import Source, grids, load, parse, sorted_history
from footfall.reading.delivery import NoMonthsError, NotMonthlyError, ReadLog, naming_file
from footfall.reading.roles import split_series
from footfall.reading.timestamped import TIME, read_timestamped
from footfall.settings.comparing import Comparing


def read_table(source: Source, **settings: Any) -> pd.DataFrame:
    """Read a file of any frequency as a DataFrame, for example to join drivers to it.

    Args:
        source: A path, an s3:// address, "-" for standard input, or a binary file.
        **settings: The settings of `footfall.read`, and `known` and `observed` to keep driver columns.

    Returns:
        A column `time` beside the file's own columns. Monthly figures come as a column for each series.
    """
    return _table(source, Comparing.of(**settings), ReadLog())[0]


def read_pasts(data: Source | pd.DataFrame | pd.Series, settings: Comparing, log: ReadLog) -> dict[str, Past]:
    """Each series of a file or a table by its name, on evenly spaced times and with its drivers."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return split_series(data, settings, log)
    if not isinstance(data, str | PathLike) and not hasattr(data, "read"):
        raise DataError("Give the figures as a file's path, a pandas DataFrame, or a Series with times as its index.")
    table, monthly = _table(data, settings, log)
    applied = {"month_column": None} | ({"columns": (), "keys": ()} if monthly else {})
    return split_series(table, settings.model_copy(update=applied), log, every_column=monthly)


def _table(source: Source, settings: Comparing, log: ReadLog) -> tuple[pd.DataFrame, bool]:
    """The table, and whether it is monthly, in which case `columns` and `keys` have been applied."""
    data, name = load(source)

    def timestamped(coarse: bool) -> pd.DataFrame | None:
        own = ReadLog(log.language)
        with naming_file(name):
            table = read_timestamped(grids(data, settings, own), settings, own, coarse)
        if table is not None:
            log.add(own)
        return table

    if not settings.sum_days and (table := timestamped(coarse=False)) is not None:
        return table, False
    try:
        return _monthly(data, name, settings, log), True
    except NotMonthlyError:
        if (table := timestamped(coarse=True)) is None:
            raise DataError(f"{name}: It is not monthly. Give it a row for each time, such as 2024-Q1.") from None
        return table, False
    except NoMonthsError as error:
        raise DataError(f"{error} For days or hours, give a column of times such as 2024-01-31 14:30.") from None


def _monthly(data: bytes, name: str, settings: Comparing, log: ReadLog) -> pd.DataFrame:
    drivers = (*settings.known, *settings.observed)
    columns = (*(settings.columns or ["*"]), *drivers) if drivers else settings.columns
    delivery = parse(data, name, settings.model_copy(update={"columns": columns}), log.language)
    log.notes += delivery.notes
    log.left_out += delivery.left_out
    wide = sorted_history(delivery).pivot(index="month", columns="series", values="value")
    wide = wide[delivery.table.series.unique().tolist()]
    # "China / flights" is the column flights of the series China.
    if drivers and all(JOIN in name for name in wide):
        wide.columns = pd.MultiIndex.from_tuples([name.rpartition(JOIN)[::2] for name in wide], names=["series", None])
        return wide.stack("series").rename_axis([TIME, "series"]).reset_index()
    return wide.rename(columns={TIME: f"{TIME} (2)"}).rename_axis(index=TIME, columns=None).reset_index()
