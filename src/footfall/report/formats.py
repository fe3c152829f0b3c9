"""Tables as CSV and Parquet. The functions that take an Arrow table run outside Python's lock, and so suit a thread."""

import codecs
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from footfall.report import rounding

FORMULA = r"^([=+\-@\t\r])"


def as_csv(table: pd.DataFrame, rounded: bool = False) -> bytes:
    """Made to be opened in a spreadsheet. Figures get the decimals that their size needs, unless `rounded` already."""
    return csv_bytes(for_csv(table, rounded))


def for_csv(table: pd.DataFrame, rounded: bool = False) -> pa.Table:
    """With each column as `as_csv` writes it."""
    return pa.table({name: _column(column, rounded) for name, column in table.items()})


def csv_bytes(table: pa.Table) -> bytes:
    """Of a table that `for_csv` made."""
    file = CsvFile()
    file.append(table)
    return file.finished()


class CsvFile:
    """Is written a table at a time, so that a very long one need not be in memory twice."""

    def __init__(self) -> None:
        self._out = io.BytesIO()

    def append(self, table: pa.Table) -> None:
        if not self._out.tell():
            self._out.write(",".join(table.column_names).encode() + b"\n")
        csv.write_csv(table, self._out, csv.WriteOptions(include_header=False, batch_size=16_384))

    def finished(self) -> bytes:
        data = self._out.getvalue()
        return data if data.isascii() else codecs.BOM_UTF8 + data  # without the mark Excel misreads anything but ASCII


def parquet_bytes(table: pa.Table) -> bytes:
    out = io.BytesIO()
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    parquet.write_table(table, out, use_dictionary=repeating)
    return out.getvalue()


def _column(column: pd.Series, rounded: bool) -> pa.Array:
    if pd.api.types.is_float_dtype(column):
        return _figures((column if rounded else rounding.readable(column)).to_numpy(float))
    if pd.api.types.is_datetime64_dtype(column):
        times = pa.array(column)
        days = times.cast(pa.date32(), safe=False)
        return days if days.cast(times.type).equals(times) else times.cast(pa.timestamp("s"))
    if isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
        # A spreadsheet would run a name such as =1+1, unless an apostrophe led it.
        codes, names = pd.factorize(column)
        texts = pc.replace_substring_regex(pa.array(names.astype(str).tolist(), pa.string()), FORMULA, r"'\1")
        return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32(), mask=codes < 0), texts)
    return pa.array(column)


def _figures(figures: np.ndarray) -> pa.Array:
    """From 1e10 Arrow would write an exponent, which a reader takes for a fault. Such a column becomes decimals."""
    array = pa.array(figures, from_pandas=True)
    if not 1e10 <= np.fmax.reduce(np.abs(figures), initial=0) < 1e30:
        return array
    places = next((count for count in range(6) if np.array_equal(figures.round(count), figures, equal_nan=True)), 6)
    return array.cast(pa.decimal128(38, places))
