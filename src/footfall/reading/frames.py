"""Whatever a notebook holds, as the one table shape. Nothing past this edge knows of any other."""

import io
from os import PathLike
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history import NIXTLA
from footfall.history.table import ArrowTable, as_pandas
from footfall.history.totals import JOIN
from footfall.reading import Source, read_drivers, read_history
from footfall.settings.reading import Reading

Figures: TypeAlias = Source | pd.DataFrame | pd.Series | ArrowTable


def as_history(figures: Figures, settings: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table of series, month and value; and the settings, less those for reading and with the file's unit.

    A table whose shape is not plain from its types is read as the same table in a file would be.
    """
    reading = {name: value for name, value in settings.items() if name in Reading.model_fields}
    others = {name: value for name, value in settings.items() if name not in reading}
    if _is_file(figures):
        history = read_history(figures, Reading.of(**reading), others.get("unit_size", 1))
    else:
        history = _from_table(_flattened(as_pandas(figures)), reading)
    # A spend is for one visitor, so money depends on the unit that the file states.
    return history, {"unit_size": history.attrs.get("unit_size", 1)} | others


def as_drivers(drivers: Figures | None) -> pd.DataFrame | None:
    """Drivers as a DataFrame with a column `month`."""
    if drivers is None:
        return None
    if _is_file(drivers):
        return read_drivers(drivers)
    table = _flattened(as_pandas(drivers))
    return table if {"month", "ds"} & set(table) else table.rename(columns=dict.fromkeys(_dated(table)[:1], "month"))


def _is_file(figures: object) -> TypeGuard[Source]:
    return isinstance(figures, str | PathLike) or callable(getattr(type(figures), "read", None))


def _from_table(table: pd.DataFrame, reading: dict[str, Any]) -> pd.DataFrame:
    if table.shape[1] == 1:
        raise DataError("The figures have no months. Give them a column or an index of dates.")
    plain = None if reading else _long(table)
    return read_history(_as_file(table), Reading.of(**reading)) if plain is None else plain


def _flattened(table: pd.DataFrame) -> pd.DataFrame:
    """With its index as columns, unless that only numbers the rows, and with one line of headings."""
    if _is_long(table):
        return table
    if isinstance(table.columns, pd.MultiIndex):
        levels = [level for level in range(table.columns.nlevels) if len(table.columns.unique(level)) > 1] or [-1]
        table = table.set_axis([JOIN.join(str(name[level]) for level in levels) for name in table.columns], axis=1)
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        table = table.rename_axis([name or " " * place for place, name in enumerate(table.index.names)])
        table = table.reset_index(allow_duplicates=True)
    table = table.rename(columns=lambda name: f"{name:%Y-%m-%d}" if isinstance(name, pd.Timestamp) else str(name))
    if table.columns.has_duplicates:
        raise DataError(f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}. Rename one.")
    periods = [name for name, kind in table.dtypes.items() if isinstance(kind, pd.PeriodDtype)]
    return table.assign(**{name: table[name].dt.start_time for name in periods})


def _is_long(table: pd.DataFrame) -> bool:
    """Whether it has our columns, or Nixtla's. A single series needs no name."""
    own = {NIXTLA.get(name, name): name for name in table}
    return {"month", "value"} <= own.keys() and ("series" in own or not table[[own["month"]]].duplicated().any())


def _dated(table: pd.DataFrame) -> list[str]:
    return [name for name, kind in table.dtypes.items() if kind.kind == "M"]


def _long(table: pd.DataFrame) -> pd.DataFrame | None:
    """A table with our names as it is, and a wide one (a row a month, and numbers beside it) with every column."""
    if _is_long(table):
        return table
    if len(dated := _dated(table)) != 1:
        return None
    wide = table.set_index(dated[0])
    months = pd.DatetimeIndex(wide.index).tz_localize(None).to_period("M")
    if months.has_duplicates or wide.empty or not all(kind.kind in "iuf" for kind in wide.dtypes):
        return None
    return pd.DataFrame(
        {
            "series": pd.CategoricalIndex(wide.columns).repeat(len(wide)),
            "month": np.tile(months.to_timestamp(), wide.shape[1]),
            "value": wide.to_numpy(float, na_value=np.nan).ravel("F"),
        }
    )


def _as_file(table: pd.DataFrame) -> io.BytesIO:
    file = io.BytesIO()
    file.name = "The table"
    table.astype(
        dict.fromkeys([name for name, kind in table.dtypes.items() if kind == np.dtype(object)], "str")
    ).to_parquet(file, index=False)
    file.seek(0)
    return file
